"""Make the embedded `synthetic` speech source with espeak-ng (Debian's 1.51).

    python tools/synthesize_voices.py corpora/voices

The output is committed. Other espeak-ng versions give other samples, and so another fingerprint.
"""

import csv
import io
import re
import subprocess
from pathlib import Path

import numpy as np
import soundfile
import typer

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE, resample
from arraybench.corpora.levels import without_silence
from arraybench.corpora.speech import DIGITS
from arraybench.seeding import generator

TAKES = 2
ACCENTS = (
    *("en-gb", "en-gb-scotland", "en-gb-x-gbclan", "en-gb-x-gbcwmd", "en-gb-x-rp"),
    *("en-us", "en-us-nyc", "en-029"),
)
ENDINGS = (".", ",", "?")
"""Falling, level and rising intonation."""
BITS = 10
"""Rounding noise 45 dB below the speech is far under any car's, and keeps the wheel small."""


def speakers() -> dict[str, str]:
    """A speaker for each of espeak-ng's variants, so that no variant is in training and in test."""
    listing = subprocess.check_output(["espeak-ng", "--voices=variant"], text=True)
    variants = sorted(re.findall(r"/([FM]) .* !v/(\w+(?: serious)?)", listing))
    return {f"{sex.lower()}{n:03}": variant for n, (sex, variant) in enumerate(variants)}


def say(text: str, voice: str, pitch: int, speed: int, tract: float) -> Floats:
    """Speak at 8 kHz. Playing back `tract` times faster stands for a shorter vocal tract."""
    command = ["espeak-ng", "--stdout", "-v", voice, "-p", str(pitch), "-s", str(speed), text]
    wav = subprocess.run(command, capture_output=True, check=True).stdout
    audio, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
    return without_silence(resample(audio, round(rate * tract)))


def takes_of(speaker: str, variant: str) -> list[tuple[str, Floats]]:
    """One voice's words, each said a little differently."""
    random = generator(0, speaker)
    voice = f"{random.choice(ACCENTS)}+{variant}"
    pitch, speed, tract = random.uniform([25, 140, 0.92], [75, 210, 1.08])
    return [
        (
            word,
            say(
                word + random.choice(ENDINGS),
                voice,
                round(pitch + random.uniform(-8, 8)),
                round(speed * random.uniform(0.85, 1.15)),
                tract,
            ),
        )
        for word in DIGITS * TAKES
    ]


def main(folder: Path) -> None:
    """Write one FLAC file per voice, and an index of the words in them."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "index.csv").open("w", newline="", encoding="utf-8") as file:
        index = csv.writer(file, lineterminator="\n")
        index.writerow(["speaker", "word", "start", "stop"])
        for speaker, variant in speakers().items():
            words, clips = zip(*takes_of(speaker, variant), strict=True)
            bounds = np.cumsum([0, *map(len, clips)])
            index.writerows((speaker, w, *bounds[n : n + 2]) for n, w in enumerate(words))
            audio = np.concatenate(clips)
            steps = np.rint(audio / abs(audio).max() * (2 ** (BITS - 1) - 1)).astype(np.int16)
            path = folder / f"{speaker}.flac"
            soundfile.write(path, steps << 16 - BITS, NARROWBAND_RATE, compression_level=1.0)


if __name__ == "__main__":
    typer.run(main)
