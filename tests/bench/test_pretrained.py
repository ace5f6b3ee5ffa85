"""Whisper itself. It is a download, so these tests run only with `pytest -m models`."""

import numpy as np
import pytest

from arraybench import bench
from arraybench.audio import resample, write_audio
from arraybench.corpora.sources import load_speech
from arraybench.recognizer.conditioning import levelled
from arraybench.recognizer.normalisation import normalised
from arraybench.recognizer.pretrained import Whisper

pytestmark = pytest.mark.models
TINY = "openai/whisper-tiny"


def test_whisper_judges_recordings_as_transformers_alone_would(here):
    from transformers import pipeline

    direct, rows = pipeline("automatic-speech-recognition", TINY), ["path,speaker,text"]
    voices = load_speech("synthetic").recordings
    for number in range(3):
        speech = np.concatenate([np.pad(r.load(), 800) for r in voices[200 * number :][:4]])
        write_audio(here / f"{number}.wav", speech[None], 8000)
        heard = resample(levelled(speech, 8000), 8000, 16000)
        text = direct(heard, generate_kwargs={"language": "en", "num_beams": 1})["text"]
        rows.append(f"{number}.wav,speaker{number},{normalised(text)}")
    (here / "said.csv").write_text("\n".join(rows))
    options = {"recordings": "said.csv", "environment": "car[array.layout=line:1:0.1]"}
    (mono,) = bench.run("mono", recognizer=f"whisper[model={TINY}]", report=False, **options)
    assert mono.counts.words >= 8
    assert mono.counts.wer == 0
    assert len(mono.track.recognizer.revision) == 40


def test_speech_after_the_first_half_minute_is_heard():
    speech = np.concatenate(
        [np.pad(r.load(16000), 1600) for r in load_speech("synthetic").recordings[:4]]
    )
    whisper = Whisper(model=TINY)
    late = np.concatenate([speech, np.zeros(30 * 16000, np.float32), speech])
    assert len(whisper(late).split()) > len(whisper(late[: 30 * 16000]).split())


def test_a_model_that_cannot_be_loaded_says_what_to_do(cli, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    cli("run", "--recognizer", "whisper[model=nobody/nothing]").refuses("[model=FOLDER]")
