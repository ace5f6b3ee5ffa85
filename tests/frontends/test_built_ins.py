"""What must hold for every built-in front-end."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from arraybench.frontends import Oracle, Setup
from arraybench.frontends.plugins.plugin import Plugin
from arraybench.frontends.plugins.registry import FRONTENDS
from arraybench.frontends.plugins.specs import parse_specs
from arraybench.layouts import parse_layout

NAMES = [
    *sorted(FRONTENDS.built_in.keys() - {"tandem", "mono"}),
    "mvdr[masks=network,postfilter=coherence]",
    "superdirective[steering=pdas-weighted]",
    "gev[online=true]",
    "mcafe[floor=0.1]",
    "das-postfilter[coherence=estimated]",
    "das-postfilter[coherence=none]",
]


@pytest.fixture(params=NAMES)
def enhance(request):
    plugin = Plugin.load(*parse_specs(request.param))

    def call(audio, setup):
        audio = audio.astype(np.float32)
        return plugin(audio, setup, Oracle(setup.nominal_delays, 0.7 * audio, 0.3 * audio))

    return call


@pytest.fixture
def audio(random):
    burst = np.pad(random.normal(size=4003), (4000, 0))
    return 0.05 * np.array([burst[n : n + 8000] for n in range(4)]) + 0.01 * random.normal(
        size=(4, 8000)
    )


def test_degenerate_audio_gives_finite_output(enhance, audio, setup):
    silent_channel = audio * [[1], [0], [1], [1]]
    for hard in silent_channel, audio[[0, 0, 2, 3]], 0 * audio, audio[:, :90], audio[:, :1]:
        output = enhance(hard, setup)
        assert output.shape == hard.shape[1:]
        assert np.isfinite(output).all()


@pytest.mark.parametrize("layout", ["line:1:0.04", "line:2:0.2", "circle:32:0.1"])
def test_any_array_works(enhance, random, layout):
    positions = parse_layout(layout)
    setup = Setup(8000, positions, np.tile([1.0, 0, 0], (len(positions), 1)), np.array([1.0, 0, 0]))
    assert 0 < enhance(0.1 * random.normal(size=(len(positions), 2000)), setup).std() < 1


def test_turning_the_scene_changes_nothing(enhance, audio, setup):
    turn = Rotation.from_euler("zyx", [40, 20, 70], degrees=True).apply
    turned = replace(
        setup,
        positions=turn(setup.positions) + 1,
        orientations=turn(setup.orientations),
        talker=turn(setup.talker) + 1,
    )
    np.testing.assert_allclose(enhance(audio, turned), enhance(audio, setup), atol=1e-4)


def test_permuting_the_channels_changes_nothing(enhance, audio, setup):
    order = [2, 0, 3, 1]
    permuted = enhance(audio[order], setup.of_channels(order))
    np.testing.assert_allclose(permuted, enhance(audio, setup), atol=1e-4)
