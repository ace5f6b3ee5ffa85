"""Which front-end an entry stands for, and which audio a folder."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from arraybench import bench
from arraybench.audio import read_audio, write_audio
from arraybench.files import files_digest
from arraybench.frontends.features import extract_features, phonetic
from arraybench.frontends.networks.inference import SHIPPED


def source(row):
    return json.loads(Path(row["file"]).read_text())["frontend"]["source"]


def test_front_ends_of_one_name_get_two_entries_whose_labels_differ(cli, quick, plugin, here):
    for folder, channel in ("a", 0), ("b", 3):
        (here / folder).mkdir()
        Path(plugin("beam", f"return audio[{channel}]")).rename(here / folder / "beam.py")
    rows = quick("a/beam.py", "b/beam.py", plugin("mono", "return audio[1]"))
    assert len(rows) == len({row["file"] for row in rows.values()}) == 4
    assert rows["mono"]["words"] == 4 * list(rows.values())[-1]["words"]
    out = cli("run", "a/beam.py", "b/beam.py", "--size", "quick", "--no-report", status=0).out
    assert f"{list(rows)[2]} is {here / 'b' / 'beam.py'}" in out
    (section,) = bench.leaderboard("runs")
    assert {standing.entry.title for standing in section.boards[0].standings} == set(rows)


def test_an_edited_weight_file_changes_the_digest_and_drops_the_commit(quick, plugin, here):
    file = plugin("mine", "return np.load('weights.npy') @ audio")
    np.save("weights.npy", np.full(4, 0.25))
    for command in "init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm a":
        subprocess.run(["git", *command.split()], check=True)
    before = source(quick(file)["mine"])
    np.save("weights.npy", np.eye(4)[0])
    after = source(quick(file)["mine"])
    assert before["commit"]
    assert after["commit"] is None
    assert before["digest"] != after["digest"]


def test_line_ends_count_in_weights_and_not_in_text(here):
    def digest(content):
        (here / "file").write_bytes(content)
        return files_digest([here / "file"])

    assert digest(b"a = 1\r\nb = 2\r\n") == digest(b"a = 1\nb = 2\n") != digest(b"a = 1\nb = 3\n")
    assert digest(b"\0\r\n") != digest(b"\0\n")


@pytest.mark.parametrize(
    ("name", "has"),
    [
        ("superdirective[loading=0.1]", "wng_db"),
        ("gsc[online=false]", "masks"),
        ("beamformer[method=das,masks=network]", "postfilter"),
        ("mvdr[wng_db=0]", "loading"),
    ],
)
def test_a_parameter_without_effect_is_refused(cli, name, has):
    cli("run", name).refuses("makes no use of", has)


def test_retrained_weights_reach_the_steering_and_the_features(cli, here, random):
    audio = random.normal(0, 0.1, (1, 8000)).astype(np.float32).repeat(2, axis=0)
    write_audio(here / "in.wav", audio, 8000)
    shutil.copy(SHIPPED / "pdas.npz", "other.npz")
    steered = "pdas-das[localizer=pdas-weighted[weights=other.npz,window=0.5]]"
    cli("enhance", steered, "in.wav", "out.wav", "--array", "line:2:0.04").refuses(
        "another network"
    )

    with np.load(phonetic.WEIGHTS) as shipped:
        np.savez("mine.npz", **{**shipped, "last.bias": shipped["last.bias"] + 1})
    kind = "phonetic[weights=mine.npz]"
    cli("features", "in.wav", "a.npy", "--kind", kind, "--channel", 0, status=0)
    change = np.load("a.npy") - extract_features(audio[0], "phonetic")
    np.testing.assert_allclose(change.mean(axis=0), np.arange(65) < 26, atol=0.01)
    cli("run", "das", "--features", "phonetic[weights=other.npz]").refuses("another network")


def test_a_folder_from_another_environment_is_refused_with_or_without_its_stamp(cli, quick, here):
    cli("generate", "meadb", "--size", "quick", status=0)
    for path in (here / "meadb" / "test").iterdir():
        beam = read_audio(path)[0].mean(axis=0, keepdims=True)
        write_audio(here / "meadb" / "beam" / path.name, beam, 8000)
        write_audio(here / "gated" / path.name, beam * np.minimum(abs(beam) / 0.03, 1), 8000)
    chatter = "--size", "quick", "--environment", "car-chatter"
    for folder in "meadb/beam", "gated":
        cli("run", folder, *chatter).refuses("synthetic in car,", "synthetic in car-chatter,")
    assert list(quick("meadb/beam", "gated")) == ["mono", "beam", "gated"]


def test_recordings_follow_the_environments_channels_and_their_own_columns(cli, quick, here):
    cli("generate", "meadb", "--size", "quick", "--split", "dev", status=0)
    rows = (here / "meadb" / "manifest.csv").read_text().replace('.wav"', '-ch*.wav"')
    (here / "device.csv").write_text(rows)
    for path in (here / "meadb").glob("*/*.wav"):
        audio = read_audio(path)[0]
        for number, channel in enumerate([0 * audio[0], *audio[::-1]]):
            write_audio(
                here / path.parent.name / f"{path.stem}-ch{number}.wav", channel[None], 8000
            )
    options = "das", "--recordings", "device.csv"
    cli("run", *options, "--size", "quick").refuses("no test part")
    cli("run", *options, "--size", "quick", "--split", "dev").refuses(
        "5 channels", "array.channels"
    )
    mapped = quick(*options, "--split", "dev", "--environment", "car[array.channels=4 3 2 1]")
    simulated = quick("das", "--split", "dev")
    assert [row["wer"] for row in mapped.values()] == [row["wer"] for row in simulated.values()]
    references = json.loads(Path(mapped["das"]["file"]).with_name("references.json").read_text())
    said = references["utterances"].values()
    assert {one["situation"] for one in said} == {"idle", "city", "country", "motorway"}
    assert -10.5 < min(one["snr_db"] for one in said) < -5
