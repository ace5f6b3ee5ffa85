"""Measured responses of a room with 0.48 s of reverberation, from Meta's R3VIVAL data set.

They are for evaluation. No network may train on them. The benchmark's edition is at 16 kHz: the
published 48 kHz files are brought to that rate first, so a 16 kHz copy gives the same responses.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import audio_digest, read_audio, read_channels, resample
from arraybench.corpora.downloads import Download, github_folder

CHANNELS = [1, 6, 0]
"""The back, centre and front microphones, which form a line."""
POSITIONS = np.outer([-0.0472, 0, 0.0463], [0, 1, 0])
GAINS = np.array([1, 0.33, 1], np.float32)
"""The centre one is 9.6 dB more sensitive, to sound from every direction and so to noise too."""
SOURCES = [(azimuth, centimetres) for azimuth in range(0, 360, 30) for centimetres in (150, 200)]

_EDITION_RATE = 16000
_DIGEST = "4a031beb2cb5eaee4b33d35b0f0196065d91441835c6e3ce9452e14c3accf649"

PUBLISHED_EDITION = {
    "5e6cc60f4d01b1cd3939240f857386f4231e3867d31416040c22a9cbc727c4e3": (
        "1c4bd455422aaa3f5c6d2a29137aa81bdead1d29724d089d3c12e385af8ca261"
    ),
    "958f226dc14427b98c4fd420a95334bd3837d2d68001ed2e3f6bfd60cf5a4218": (
        "034e55e704c96f1d014399b8cdcc2cbd06086e7d21f48ccb53ac3af797557244"
    ),
    "b5246bd7c078dcb81ed366ab334c6b9e927a87a2af8336bd40cd70f92c958bc4": (
        "3b21a009eba60684ca75e02acb3c1cdeb46c1b7f00439474a5f44a254756da7e"
    ),
    "6464eee68263d9ac033c8b3f98ae2dbfdaf3d042a5a49bb6f13cfc82e44aed5a": (
        "1906a8d44f06ecff7775c37f62e85c0226f170c76d6104dce9e4b39f7ac4b7b5"
    ),
}
"""For each response of `room`, the digest of its 16 kHz edition and of the published file.

`read_responses` makes the one from the other, so they are one corpus. The digest of what it makes
could not show that, since resamplers differ in their last bits from one processor to the next.
"""


def file_name(azimuth: int, centimetres: int) -> str:
    return f"RLRVarAcLab_Absorptive_100_S{azimuth:03}-{centimetres}_R1_FRL10cm.wav"


def angle_on_the_line(azimuth: int) -> float:
    """Degrees from broadside, of a source at an azimuth from the front."""
    return round(float(np.degrees(np.arcsin(np.cos(np.radians(azimuth))))), 6)


def read_responses(files: Sequence[Path]) -> tuple[Floats, int]:
    """Any measured responses and their rate. A published file of `room` gives its edition."""
    audio, rate = read_channels(files)
    if rate != _EDITION_RATE and audio_digest(files) in PUBLISHED_EDITION.values():
        return _edition(audio, rate), _EDITION_RATE
    return audio, rate


def line_responses(folder: Path, azimuth: int, centimetres: int) -> Floats:
    """(3, taps) at 8 kHz."""
    audio = _edition(*read_audio(folder / file_name(azimuth, centimetres)))
    return resample(audio[CHANNELS] * GAINS[:, None], _EDITION_RATE)


def _edition(audio: Floats, rate: int) -> Floats:
    return resample(audio.astype(float), rate, _EDITION_RATE).astype(np.float32)


DOWNLOAD = Download(
    "r3vival",
    github_folder(
        "facebookresearch/R3VIVAL", "0dca1929d6c119641284ccb34c06abafa3e0edce", "RIRs/FRL_array"
    ),
    megabytes=32,
    patterns=tuple(file_name(*source) for source in SOURCES),
    is_intact=lambda folder: audio_digest(sorted(folder.glob("*.wav"))) == _DIGEST,
)
