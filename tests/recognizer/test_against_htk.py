import csv

import numpy as np
import pytest

from arraybench.lists import read_list
from arraybench.recognizer.mmf import read_mmf
from arraybench.recognizer.parameter_files import read_parameters
from arraybench.recognizer.reestimation import Example, batched, reestimate
from arraybench.recognizer.scoring import count_errors
from arraybench.transcripts import read_transcripts


@pytest.fixture
def htk(shared):
    return shared / "reference" / "htk"


def mlf_rows(path):
    entries = path.read_text().removeprefix("#!MLF!#\n").split("\n.\n")[:-1]
    return {name: [r.split() for r in rows] for name, *rows in map(str.splitlines, entries)}


def test_decoding_gives_hvites_words_times_and_likelihoods(htk, cli, here):
    cli("decode", htk / "model.mmf", htk / "features.scp", "ours.mlf", status=0)
    ours, theirs = mlf_rows(here / "ours.mlf"), mlf_rows(htk / "hvite.mlf")
    assert ours.keys() == theirs.keys()
    assert len(ours) == 120
    for name, rows in theirs.items():
        assert [row[:3] for row in ours[name]] == [row[:3] for row in rows]
        total = sum(float(row[3]) for row in rows)
        assert sum(float(row[3]) for row in ours[name]) == pytest.approx(total, rel=1e-5)


def test_one_pass_gives_herests_models(htk):
    words, models = read_transcripts(htk / "reference.mlf"), read_mmf(htk / "model.mmf")
    files = read_list(htk / "features.scp")
    examples = [Example(read_parameters(path)[0], words[name]) for name, path in files.items()]
    ours, statistics = reestimate(models, batched(models, examples))
    theirs = read_mmf(htk / "model-after-one-pass.mmf")

    assert statistics.log_likelihood / statistics.frames == pytest.approx(-115.4979, abs=1e-4)
    for name, hmm in theirs.hmms.items():
        np.testing.assert_allclose(ours.hmms[name].transitions, hmm.transitions, atol=1e-4)
        for our_state, their_state in zip(ours.hmms[name].states, hmm.states, strict=True):
            got, wanted = ours.mixtures[our_state], theirs.mixtures[their_state]
            assert (abs(got.means - wanted.means) < 1e-3 * np.sqrt(wanted.variances)).all()
            np.testing.assert_allclose(got.variances, wanted.variances, rtol=2e-3)
            np.testing.assert_allclose(got.weights, wanted.weights, atol=1e-4)


def test_scoring_gives_hresults_counts(htk):
    rows = list(csv.DictReader((htk / "hresults.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) == 302
    for row in rows:
        counts = count_errors(row["reference"].split(), row["hypothesis"].split())
        for kind in "substitutions", "deletions", "insertions":
            assert getattr(counts, kind) == int(row[kind]), row
