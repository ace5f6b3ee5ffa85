import tracemalloc

import numpy as np
import pytest

from arraybench.frontends.beamforming import covariances
from arraybench.frontends.localization.directions import far_setup
from arraybench.frontends.methods.beamformers import mvdr
from arraybench.frontends.methods.mcafe import mcafe
from arraybench.layouts import parse_layout


@pytest.mark.parametrize("frontend", [mvdr, mcafe])
def test_bands_save_memory_and_change_no_output(frontend, random, monkeypatch):
    setup = far_setup(parse_layout("circle:32:0.1"), 8000)
    audio = random.normal(size=(32, 4000)).astype(np.float32)
    whole = frontend(audio, setup)
    monkeypatch.setattr(covariances, "_BAND_ELEMENTS", 2**16)
    tracemalloc.start()
    try:
        np.testing.assert_allclose(frontend(audio, setup), whole, atol=1e-5)
        assert tracemalloc.get_traced_memory()[1] < 25 * audio.nbytes
    finally:
        tracemalloc.stop()
