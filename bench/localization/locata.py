"""Task 1 of the LOCATA challenge, as its DICIT array heard it. This has not met the real files."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE, check_channel_count, read_audio, resample
from arraybench.bench.localization.trials import Trial
from arraybench.errors import UserError
from arraybench.files import read_text

_AUDIO = "audio_array_dicit.wav"
_CHANNELS = 15
_LINE = [5, 6, 8, 4, 9]
"""Zero-based, on the 4 cm line. The first three are the paper's two pairs."""
_PLACES = {4: -0.08, 5: -0.04, 6: 0, 8: 0.04, 9: 0.08}


@dataclass(frozen=True)
class LocataRecording:
    folder: Path
    microphones: int

    def trials(self) -> list[Trial]:
        audio, rate = read_audio(self.folder / _AUDIO)
        check_channel_count(self.folder / _AUDIO, audio, _CHANNELS)
        channels = sorted(_LINE[: self.microphones])
        audio = resample(audio[channels], rate)
        speaking = None
        for path in self.folder.glob("VAD_dicit_*.txt"):
            flags = np.array([word == "1" for word in read_text(path).split() if word in "01"])
            places = np.arange(audio.shape[1]) * rate // NARROWBAND_RATE
            speaking = np.append(flags, False)[places.clip(max=len(flags))]
        positions = np.outer([_PLACES[channel] for channel in channels], [0, 1, 0])
        return [Trial(self.folder.parent.name, audio, positions, self._azimuth(), speaking)]

    def _azimuth(self) -> float:
        """Nothing moves in Task 1, so the median pose stands for all."""
        sources = list(self.folder.glob("position_source_*.txt"))
        if len(sources) != 1:
            raise UserError(f"{self.folder} needs one position_source file, as in Task 1 of dev.")
        rotations = [f"rotation_{row}{column}" for row in "123" for column in "123"]
        valid = _columns(self.folder / "required_time.txt", ["valid_flag"])[:, 0] != 0
        array = _columns(self.folder / "position_array_dicit.txt", ["x", "y", "z", *rotations])
        source = _columns(sources[0], ["x", "y", "z"])
        if not len(valid) == len(array) == len(source) or not valid.any():
            raise UserError(f"The tables in {self.folder} differ in length or hold no valid row.")
        array, source = np.median(array[valid], axis=0), np.median(source[valid], axis=0)
        x, y, _ = array[3:].reshape(3, 3).T @ (source - array[:3])
        # LOCATA's azimuth is atan2(y, x) - 90 degrees. A line sees it mirrored to the front.
        return float(np.degrees(np.arcsin(np.sin(np.arctan2(y, x) - np.pi / 2))))


def find_recordings(folder: Path, microphones: int) -> list[LocataRecording]:
    """Those in a task's folder, or in the `task1` below it."""
    task = folder / "task1" if (folder / "task1").is_dir() else folder
    paths = sorted(task.glob(f"recording*/dicit/{_AUDIO}"), key=lambda p: (len(str(p)), p))
    if not paths:
        raise UserError(
            f"'{folder}' is not 'rooms', 'measured', or a LOCATA folder with recording*/dicit."
        )
    if microphones > len(_LINE):
        raise UserError(f"DICIT's 4 cm line has {len(_LINE)} microphones.")
    return [LocataRecording(path.parent, microphones) for path in paths]


def _columns(path: Path, names: list[str]) -> Floats:
    rows = csv.DictReader(read_text(path).splitlines(), delimiter="\t")
    try:
        return np.array([[float(row[name]) for name in names] for row in rows]).reshape(
            -1, len(names)
        )
    except KeyError, TypeError, ValueError:
        raise UserError(f"{path}, line {rows.line_num}: expected {', '.join(names)}.") from None
