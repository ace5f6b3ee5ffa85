"""The score on inputs whose answer is known."""

from itertools import pairwise

import numpy as np
import pytest

from arraybench.corpora.sources import load_speech
from arraybench.recognizer.conditioning import conditioned


def test_less_noise_is_never_punished(quick, root):
    masks = f"{root / 'tools' / 'oracle_masks.py'}:ideal-mask[binary=false|true]"
    rows = quick("oracle-clean[db=0|6|12|24|60]", "oracle-clean", masks)
    _, *ladder, ratio_mask, binary_mask = (row["wer"] for row in rows.values())
    assert all(later <= earlier + 1 for earlier, later in pairwise(ladder))
    assert ladder[-1] <= min(ladder) + 1.5 < ladder[0] / 2
    assert max(ratio_mask, binary_mask) < ladder[1]
    six = rows["oracle-clean[db=6]"]
    assert six["gain_db_low"] < 6 < (six["gain_db_high"] or np.inf)


def test_a_gain_or_an_offset_changes_nothing(quick, root):
    scaled = f"{root / 'tools' / 'oracle_masks.py'}:scaled-das"
    rows = quick("das", f"{scaled}[gain=0.001|32768]", f"{scaled}[offset=0.5]")
    _, *wers = (row["wer"] for row in rows.values())
    assert np.ptp(wers) <= 0.2


def test_the_recognizer_hears_no_rumble_and_silence_as_its_floor():
    speech = np.pad(load_speech("synthetic").recordings[0].load(), 4000)
    rumble = 0.3 * np.sin(2 * np.pi * 30 * np.arange(len(speech)) / 8000 + 1)
    floor = conditioned(0 * speech)
    assert 20 * np.log10(floor.std()) == pytest.approx(-47, abs=0.5)
    assert (conditioned(speech + rumble) - conditioned(speech)).std() < floor.std() / 10
    np.testing.assert_array_equal(conditioned(0 * speech + 0.3), floor)


def test_an_array_study_answers_in_decibels(cli):
    study = "car[array.centre=0.75 0.4 1.1|[2.45, 0.4, 1.1]]"
    options = "mono", "--environment", study, "--size", "quick"
    front, behind = cli("run", *options, "--json", "--no-report", status=0).json
    (pair,) = behind["against_environments"].values()
    assert pair["verdict"] == "worse"
    assert pair["gain_db_low"] < -6 < pair["gain_db_high"] < 0
    assert cli("compare", front["file"], behind["file"], "--json").json == pair
    out = cli("run", *options, "--no-report", status=0).out
    assert "mono in each environment" in out
    assert max(map(len, out.splitlines())) <= 100


def test_another_reference_joins_the_run(quick, cli):
    rows = quick("oracle-clean", "--against", "das")
    assert list(rows) == ["mono", "das", "oracle-clean"]
    assert rows["das"]["verdict"] is rows["das"]["reduction"] is None
    pair = cli("compare", rows["das"]["file"], rows["oracle-clean"]["file"], "--json").json
    assert pair.items() <= rows["oracle-clean"].items()
    assert pair["verdict"] == "better"


def test_calibrated_levels_that_drown_the_speech_are_refused(cli):
    drowned = "car[mixing.speech_level_db=-26]"
    cli("run", "--environment", drowned).refuses("no speech to recognise")
    assert "no speech to recognise" in cli("inspect", drowned, status=1).out
