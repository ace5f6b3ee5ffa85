"""Measured responses of a room with 0.48 s of reverberation, from Meta's R3VIVAL data set.

They are for evaluation. No network may train on them.
"""

from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import audio_digest, read_audio, resample
from arraybench.corpora.downloads import Download, github_folder

CHANNELS = [1, 6, 0]
"""The back, centre and front microphones, which form a line."""
POSITIONS = np.outer([-0.0472, 0, 0.0463], [0, 1, 0])
SOURCES = [(azimuth, centimetres) for azimuth in range(0, 360, 30) for centimetres in (150, 200)]

_DIGEST = "4a031beb2cb5eaee4b33d35b0f0196065d91441835c6e3ce9452e14c3accf649"


def file_name(azimuth: int, centimetres: int) -> str:
    return f"RLRVarAcLab_Absorptive_100_S{azimuth:03}-{centimetres}_R1_FRL10cm.wav"


def angle_on_the_line(azimuth: int) -> float:
    """Degrees from broadside, of a source at an azimuth from the front."""
    return round(float(np.degrees(np.arcsin(np.cos(np.radians(azimuth))))), 6)


def line_responses(folder: Path, azimuth: int, centimetres: int) -> Floats:
    """(3, taps) at 8 kHz."""
    audio, rate = read_audio(folder / file_name(azimuth, centimetres))
    return resample(audio[CHANNELS], rate)


DOWNLOAD = Download(
    "r3vival",
    github_folder(
        "facebookresearch/R3VIVAL", "0dca1929d6c119641284ccb34c06abafa3e0edce", "RIRs/FRL_array"
    ),
    megabytes=32,
    patterns=tuple(file_name(*source) for source in SOURCES),
    is_intact=lambda folder: audio_digest(sorted(folder.glob("*.wav"))) == _DIGEST,
)
