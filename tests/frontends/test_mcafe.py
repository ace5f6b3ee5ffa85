import numpy as np
import pytest
import scipy

from arraybench.errors import UserError
from arraybench.frontends.localization.directions import far_setup
from arraybench.frontends.methods.mcafe import mcafe
from arraybench.frontends.networks import masking
from arraybench.frontends.networks.inference import SHIPPED, part_of, recurrent
from arraybench.layouts import parse_layout


def band_power(signal, rate, low, high):
    frequencies, powers = scipy.signal.welch(signal, rate)
    return powers[(frequencies > low) & (frequencies < high)].sum()


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100])
def test_the_beam_passes_the_whole_band_and_the_post_filter_lowers_its_noise(rate, random):
    setup = far_setup(parse_layout("line:3:0.04"), rate)
    source = random.normal(0, 0.03, 2 * rate).astype(np.float32)
    beam, filtered = (mcafe(np.array([source] * 3), setup, floor=floor) for floor in (1, 0.1))
    top = 0.4 * rate, 0.48 * rate
    assert band_power(beam, rate, *top) == pytest.approx(band_power(source, rate, *top), rel=0.05)
    assert band_power(filtered[rate:], rate, *top) < 0.1 * band_power(source, rate, *top)


def test_the_level_of_the_recording_makes_no_difference(random):
    setup = far_setup(parse_layout("line:2:0.04"), 16000)
    audio = random.normal(0, 0.03, (2, 16000)).astype(np.float32)
    audio[:, 8000:12000] += 0.1 * np.sin(np.arange(4000) ** 1.1 / 20)
    np.testing.assert_allclose(mcafe(30 * audio, setup) / 30, mcafe(audio, setup), atol=2e-4)


def test_weights_of_the_first_release_give_the_masks_that_they_gave(tmp_path, random):
    shapes = {"first.bias": (6,), "last.weight": (129, 6), "last.bias": (129,)}
    shapes |= {f"memory.weight_{kind}_l0": (24, 6) for kind in ("ih", "hh")}
    shapes |= {f"memory.bias_{kind}_l0": (24,) for kind in ("ih", "hh")}
    stored = {
        f"{name}.{key}": random.normal(0, 0.2, shape).astype(np.float32)
        for name, cues in (("guide", 3), ("postfilter", 5))
        for key, shape in (
            shapes | {"first.weight": (6, cues * 129), "direct": (cues, 129)}
        ).items()
    }
    np.savez(tmp_path / "old.npz", **stored)
    cues = random.normal(size=(20, 7, masking.COLUMNS)).astype(np.float32)
    own, seen = part_of(stored, "postfilter"), cues[:, :5, :129]
    later = np.pad(seen.reshape(20, -1), ((0, 3), (0, 0)), mode="edge")
    wanted = scipy.special.expit(recurrent(own, later)[3:] + (own["direct"] * seen).sum(axis=1))
    mask = masking.network_mask(masking.load_masks(tmp_path / "old.npz"), "postfilter", cues)
    np.testing.assert_allclose(mask[:, :129], wanted, atol=1e-5)

    with pytest.raises(UserError, match="another network"):
        masking.load_masks(SHIPPED / "pdas.npz")
