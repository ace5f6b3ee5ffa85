from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.spatial.transform import Rotation

from arraybench import bench
from arraybench.audio import resample, write_audio
from arraybench.bench.adapters.probe_signals import probe_scene
from arraybench.bench.localization import scoring
from arraybench.bench.training import voices
from arraybench.corpora.sources import load_speech
from arraybench.corpora.splits import split_speakers
from arraybench.frontends import Setup
from arraybench.frontends.networks.inference import SHIPPED
from arraybench.layouts import parse_layout
from arraybench.progress import silent


def heard(places, azimuth, rate):
    positions, angle = np.outer(places, [0, 1, 0]), np.radians(azimuth)
    setup = Setup(8000, positions, positions, 9 * np.array([np.cos(angle), np.sin(angle), 0]))
    return resample(probe_scene(setup)[0], 8000, rate)


def test_localize_prints_json_and_plots(cli, here):
    audio = heard([-0.04, 0, 0.04], 35, 44100)
    write_audio(here / "all.wav", audio, 44100)
    result = cli("localize", "all.wav", "--array", "line:3:0.04", "--json", "--plot", "a.png").json
    assert result["azimuth"] == pytest.approx(35, abs=3)
    assert result["frames"][0] == {"time": 0.008, "azimuth": None}
    assert (here / "a.png").read_bytes().startswith(b"\x89PNG")

    for number, channel in zip((1, 2, 10), audio, strict=True):
        write_audio(here / f"ch{number}.wav", channel[None], 44100)
    assert bench.localize("ch*.wav", "line:3:0.04").azimuth == result["azimuth"]
    cli("localize", "all.wav", "--array", "line:4:0.04").refuses(
        "all.wav has 3 channels", "4 micro"
    )
    cli("localize", "ch1.wav", "--array", "line:1:0.04").refuses("two microphones")
    cli("localize", "all.wav", "--array", "line:3:0.04", "--method", "musik").refuses("'music'")


def test_localize_picks_the_microphones_among_a_devices_channels(cli, here, random):
    left, middle, right = heard([-0.04, 0, 0.04], 35, 8000)
    write_audio(
        here / "a.wav", np.array([right, random.normal(size=len(left)), left, middle]), 8000
    )
    localize = "localize", "a.wav", "--array", "line:3:0.04", "--json"
    assert cli(*localize, "--channels", "2,3,0").json["azimuth"] == pytest.approx(35, abs=3)
    cli(*localize).refuses("4 channels", "--channels")
    cli(*localize, "--channels", "2,3").refuses("picks 2", "3 microphones")
    cli(*localize, "--channels", "2,3,4").refuses("from 0 to 3")
    cli(*localize, "--channels", "1-3").refuses("as in 3,1,2")


@pytest.mark.parametrize("method", ["pdas-weighted", "gcc-phat"])
def test_offsets_rumble_and_stuck_channels_change_no_azimuth(cli, here, method):
    def azimuth(audio):
        write_audio(here / "a.wav", audio, 16000)
        options = "--array", "line:4:0.04", "--method", method, "--json"
        return cli("localize", "a.wav", *options).json["azimuth"]

    clean = heard([-0.06, -0.02, 0.02, 0.06], 30, 16000)
    clean *= 0.005 / clean.std()
    rumble = 0.3 * np.sin(2 * np.pi * 45 / 16000 * np.arange(clean.shape[1]))
    assert azimuth(clean + rumble - 0.1) == pytest.approx(azimuth(clean), abs=1)
    dead = clean * [[1], [1], [0], [0]]
    assert azimuth(dead - np.array([[0], [0], [0.48], [0.48]])) == azimuth(dead) > 15


@pytest.mark.parametrize(
    ("tilt", "method"), [(20, "pdas-weighted"), (-20, "pdas-weighted"), (50, "normmusic")]
)
def test_a_tilted_ring_hears_the_talker_above_it(cli, here, tilt, method):
    ring = Rotation.from_euler("y", -tilt, degrees=True).apply(parse_layout("circle:6:0.04"))
    np.savetxt(here / "ring.txt", ring, "%.5f")
    talker = Rotation.from_euler("yz", [-30, 120], degrees=True).apply([9, 0, 0])
    mixture, truth = probe_scene(Setup(8000, ring, ring, talker))
    write_audio(here / "a.wav", (truth.speech + 0.1 * mixture)[:, :16000], 8000)
    result = cli("localize", "a.wav", "--array", "ring.txt", "--method", method, "--json").json
    assert (result["azimuth"], result["side"]) == (pytest.approx(120, abs=4), "+z")


def test_silence_has_no_azimuth(cli, here):
    write_audio(here / "a.wav", np.zeros((2, 8000)), 8000)
    assert cli("localize", "a.wav", "--array", "line:2:0.04", "--json").json["azimuth"] is None
    assert "No estimate" in cli("localize", "a.wav", "--array", "line:2:0.04").out


def test_a_users_localizer_is_scored_and_a_missing_estimate_counts_as_broadside(cli, here):
    (here / "shy.py").write_text(
        "import numpy as np\nfrom arraybench.frontends import Localization, localizer\n"
        "@localizer('shy')\ndef shy(audio, setup):\n"
        "    return Localization([0.0], np.full((1, len(audio)), np.nan), [0])\n"
    )
    options = "--speech", "synthetic", "--utterances", 6, "--snr", 20, "--json"
    rows = cli("score-localizers", "shy.py", "pdas-weighted", "gcc-phat", *options).json
    shy, ours, classical = (row for row in rows if row["speech_only"])
    assert shy["coverage"] == 0
    assert shy["rmse"] ** 2 == pytest.approx(shy["mean_error"] ** 2 + shy["sd"] ** 2)
    assert 2 * ours["rmse"] < classical["rmse"] < shy["rmse"] < 60


def test_on_measured_responses_the_default_halves_the_classical_error(shared_data):
    methods = ["pdas-weighted", "normmusic"]
    rows = bench.score_localizers(methods, on="measured", microphones=3, snrs=[20], utterances=20)
    ours, classical = (row.rmse for row in rows if row.speech_only)
    assert ours < classical / 2


def test_a_locata_folder_is_scored(cli, here):
    folder = here / "dev" / "task1" / "recording1" / "dicit"
    folder.mkdir(parents=True)
    audio = np.zeros((15, 147456), np.float32)
    audio[[4, 5, 6, 8, 9]] = heard([-0.08, -0.04, 0, 0.04, 0.08], 30, 48000)
    soundfile.write(folder / "audio_array_dicit.wav", audio.T, 48000)
    (folder / "VAD_dicit_talker.txt").write_text(
        "VAD\n" + "0\n" * 48000 + "1\n" * 72000 + "0\n" * 27456
    )

    def table(name, columns, *rows):
        lines = ["\t".join(map(str, row)) for row in (columns, *rows)]
        (folder / name).write_text("\n".join(lines) + "\n")

    # The array is turned by 90 degrees, so the source at 210 degrees is at 120 in its frame.
    rotation = [f"rotation_{row}{column}" for row in "123" for column in "123"]
    table("required_time.txt", ["second", "valid_flag"], [0, 1], [1, 0])
    table(
        "position_array_dicit.txt",
        [*"xyz", *rotation],
        [1, 1, 1, 0, -1, 0, 1, 0, 0, 0, 0, 1],
        [0] * 12,
    )
    table("position_source_talker.txt", "xyz", [1 - 3**0.5, 0, 1], [0, 0, 0])

    speech, everything = cli(
        "score-localizers", "pdas-weighted", "--on", "dev", "--microphones", 3, "--json"
    ).json
    assert (speech["group"], speech["truth"]) == ("recording1", pytest.approx(30))
    assert speech["rmse"] < 4 < everything["rmse"]


def test_each_angle_gets_a_row_and_the_margin_is_that_of_the_recordings(cli):
    (Path.cwd() / "shy.py").write_text(
        "import numpy as np\nfrom arraybench.frontends import Localization, localizer\n"
        "@localizer('shy')\ndef shy(audio, setup):\n"
        "    return Localization(np.zeros(1), np.zeros((1, 2)), np.ones(1))\n"
    )
    options = "--speech", "synthetic", "--snr", 20, "--utterances", 5, "--json"
    rows = cli("score-localizers", "shy.py", "--by-angle", *options).json[::2]
    assert [(row["truth"], row["rmse"], row["rmse_margin"]) for row in rows] == [
        (angle, pytest.approx(abs(angle)), None) for angle in (-60, -30, 0, 30, 60)
    ]
    errors = np.random.default_rng(0).normal(0, 2, (400, 1))
    # For normal errors, the RMSE's standard error is the RMSE over the root of 2n.
    assert scoring._rmse(list(errors))[1] == pytest.approx(1.96 * 2 / 800**0.5, rel=0.2)


def test_networks_train_on_no_held_out_speaker_and_ship_small():
    speech = load_speech("synthetic")
    held_out = {name for split in ("test", "dev") for name in split_speakers(speech, split)[1]}
    heard = voices.load_voices("synthetic", 60, silent)
    assert sum(map(len, heard)) == sum(r.speaker not in held_out for r in speech.recordings)
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 8e6
