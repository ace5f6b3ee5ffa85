"""Stored outputs of our own, on the embedded voices. They catch drift where HTK's are absent.

They were stored while the tests against HTK and ETSI passed. After a change that is meant to move
them, raise the protocol's number and store them again: python tests/test_drift.py
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest

from arraybench import bench
from arraybench.bench.adapters.probe_signals import probe_scene
from arraybench.corpora.sources import load_speech
from arraybench.frontends.features import FEATURE_KINDS, extract_features
from arraybench.frontends.plugins.plugin import Plugin
from arraybench.frontends.plugins.registry import FRONTENDS
from arraybench.frontends.plugins.specs import Spec
from arraybench.recognizer.conditioning import conditioned
from arraybench.recognizer.decoding import Decoder
from arraybench.recognizer.reestimation import Example
from arraybench.recognizer.training import train

STORED = Path(__file__).with_suffix(".json")


def summary(values):
    """A few random projections, relative to which any change in any place shows."""
    flat = np.ravel(values).astype(float)
    mixes = np.random.default_rng(0).normal(size=(4, len(flat))) @ flat / np.linalg.norm(flat)
    return [*mixes, np.log(np.linalg.norm(flat))]


def signals():
    sample = next(bench.samples(size="quick"))
    yield "speech", summary(sample.speech)
    yield "noise", summary(sample.noise)
    yield "conditioning", summary(conditioned(sample.mixture[0]))
    for kind in FEATURE_KINDS:
        yield kind, summary(extract_features(sample.mixture[0], kind))
    audio, truth = probe_scene(sample.setup)
    for name in sorted(FRONTENDS.built_in.keys() - {"tandem"}):
        yield name, summary(Plugin.load(Spec(name))(audio, sample.setup, truth))


def recognizer():
    recordings = [r for r in load_speech("synthetic").recordings if r.words[0] < "o"][:160]
    features = [extract_features(conditioned(np.pad(r.load(), 3000))) for r in recordings]
    training = train([Example(f, r.words) for f, r in zip(features, recordings, strict=True)])
    yield "training", training.log_likelihoods[:4]
    labels = Decoder(training.models).decode(np.vstack(features[:3]))
    yield "decoding", [label.end for label in labels]


def counts():
    with tempfile.TemporaryDirectory() as scratch:
        entries = bench.run("das", size="quick", report=False, out=scratch).entries
    yield "wers", [entry.counts.wer for entry in entries]


PARTS = {signals: 0.003, recognizer: 0.011, counts: 0.6}
"""With the rounding that another processor may bring."""


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.__name__)
def test_outputs_are_the_stored_ones(part):
    stored = json.loads(STORED.read_text())
    for name, values in part():
        assert list(values) == pytest.approx(stored[name], abs=PARTS[part]), name


if __name__ == "__main__":
    lines = (f'"{name}": {np.round(v, 4).tolist()}' for part in PARTS for name, v in part())
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
