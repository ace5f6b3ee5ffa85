import numpy as np
import pytest

from arraybench.audio import Take, read_audio, write_audio
from arraybench.bench.tools.enhancement import _spans


def test_enhance_picks_channels_from_their_files_and_a_stuck_one_is_dead(cli, here, random):
    sound = 0.1 * random.normal(size=(2, 4000))
    for number, channel in enumerate([*sound, np.full(4000, -0.48)]):
        write_audio(here / f"ch{number}.wav", channel[None], 8000)
    enhance = "enhance", "das", "ch*.wav", "out.wav", "--array", "line:2:0.04", "--jobs", 1
    cli(*enhance).refuses("3 channels", "--channels")
    cli(*enhance, "--channels", "2,1", status=0)
    np.testing.assert_allclose(read_audio(here / "out.wav")[0][0], sound[1] / 2, atol=1e-4)


@pytest.mark.parametrize(("channels", "rate", "longest"), [(8, 48000, 36), (32, 48000, 13)])
def test_many_channels_at_a_high_rate_go_in_shorter_pieces(channels, rate, longest):
    origins, starts, stops = np.array(list(_spans(Take((), (0,) * channels, 99 * rate, rate)))).T
    assert (stops - origins).max() == longest * rate
    assert [*(starts[1:] + rate), 99 * rate] == stops.tolist()


@pytest.mark.parametrize("timeout", [-1, 0, "nan", "inf"])
def test_a_senseless_timeout_is_refused(cli, here, timeout):
    write_audio(here / "a.wav", np.zeros((2, 800)), 8000)
    enhance = "enhance", "das", "a.wav", "b.wav", "--array", "line:2:0.04"
    for command in ("check", "das"), ("run", "das"), enhance:
        cli(*command, "--timeout", timeout).refuses("--timeout must be above 0")
