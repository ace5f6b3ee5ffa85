"""Running a front-end on a user's recording, of any length and at its own rate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import Take, channel_files, write_audio
from arraybench.bench.cores import job_count
from arraybench.bench.running.enhancer import Input
from arraybench.bench.running.loading import load_enhancer, plugin_name
from arraybench.bench.running.pool import Pool
from arraybench.bench.running.protocol import FrontendError, Watch
from arraybench.bench.running.runner import describe, parse_frontends
from arraybench.errors import UserError
from arraybench.files import check_not_an_input
from arraybench.frontends import Setup
from arraybench.frontends.localization.directions import far_setup
from arraybench.frontends.registry import MONO
from arraybench.frontends.specs import Spec
from arraybench.layouts import parse_layout
from arraybench.progress import Progress, silent

_PIECE, _HISTORY, _OVERLAP = 30, 5, 1
"""Seconds. Each piece comes with some of its past, so that an adaptive front-end has settled."""
_SHORTEST_PIECE = 5
_MOST_SAMPLES = 20_000_000
"""In a piece, over all channels. Many channels at a high rate get shorter pieces, to fit 1 GB."""


def enhance(
    frontend: str | Path,
    recording: str | Path,
    output: str | Path,
    array: str,
    *,
    talker: tuple[float, float, float] | None = None,
    channels: Sequence[int] | None = None,
    jobs: int | None = None,
    timeout: float = 600,
    progress: Progress = silent,
) -> int:
    """Write a float WAV file of the input's rate and length. Gives the rate that it worked at.

    `talker` is the mouth's nominal position, by default far away at azimuth 0. `channels` names
    each microphone's channel in the recording, from 0.
    """
    (spec, *others), positions = parse_frontends([frontend]), parse_layout(array)
    take, output = Take.of(channel_files(Path(recording)), channels), Path(output)
    take.check_microphones(len(positions))
    check_not_an_input(output, take.files)
    rate = take.rate
    if output.suffix.lower() != ".wav":
        raise UserError(f"The output is a .wav file, not {output}.")
    setup = far_setup(positions, rate)
    setup = setup if talker is None else replace(setup, talker=np.array(talker, float))

    with Pool(job_count(jobs), timeout) as pool:
        try:
            profile = describe(spec, pool)
            if (
                others
                or spec == Spec(MONO)
                or not profile.can_be_probed
                or profile.frontend.learns
                or profile.declaration.output != "waveform"
            ):
                raise UserError(
                    f"Name one front-end that turns any audio into a waveform, not '{frontend}'."
                )
            pieces = [_Piece(spec, setup, take, *span) for span in _spans(take)]
            enhanced = np.zeros(take.frames, np.float32)
            fade = np.linspace(0, 1, _OVERLAP * rate, dtype=np.float32)
            waveforms = pool.map(pieces, profile.declaration.max_workers)
            for index, (piece, waveform) in enumerate(zip(pieces, waveforms, strict=True)):
                progress("Enhancing", index + 1, len(pieces))
                if index:
                    earlier = enhanced[piece.start : piece.start + len(fade)]
                    waveform[: len(fade)] = earlier + fade * (waveform[: len(fade)] - earlier)
                enhanced[piece.start : piece.stop] = waveform
        except FrontendError as error:
            raise UserError(f"'{frontend}' failed {error}") from None
    write_audio(output, enhanced[None], rate)
    return min(profile.declaration.sample_rate or rate, rate)


def _spans(take: Take) -> Iterator[tuple[int, int, int]]:
    """Where each piece's input starts, where its output starts, and where both stop."""
    frames, rate = take.frames, take.rate
    affordable = _MOST_SAMPLES // (len(take.channels) * rate) - _HISTORY - _OVERLAP
    seconds = min(max(affordable, _SHORTEST_PIECE), _PIECE)
    for start in range(0, max(frames - _OVERLAP * rate, 1), seconds * rate):
        yield (
            max(start - _HISTORY * rate, 0),
            start,
            min(start + (seconds + _OVERLAP) * rate, frames),
        )


@dataclass(frozen=True, eq=False)
class _Piece:
    spec: Spec
    setup: Setup
    take: Take
    origin: int
    start: int
    stop: int

    @property
    def plugin(self) -> str | None:
        return plugin_name(self.spec)

    def run(self, watch: Watch) -> Floats:
        audio = self.take.read(self.origin, self.stop)
        audio[np.ptp(audio, axis=1) == 0] = 0  # A stuck channel is dead, not loud.
        piece = Input(f"at {self.start / self.take.rate:.0f} s", audio)
        (output,) = load_enhancer(self.spec, watch).enhance([piece], self.setup, watch)
        return output.streams[0][self.start - self.origin :]
