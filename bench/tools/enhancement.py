"""Running a front-end on a user's recording, of any length and at its own rate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import Take, channel_files, write_audio
from arraybench.bench.adapters.frontend import Frontend, Input
from arraybench.bench.adapters.loading import Name, describe, first_signals, parse_frontends
from arraybench.bench.workers.cores import job_count
from arraybench.bench.workers.messages import PluginError, Watch
from arraybench.bench.workers.pool import Pool
from arraybench.errors import UserError
from arraybench.files import check_not_an_input
from arraybench.frontends import Setup
from arraybench.frontends.localization.directions import far_setup
from arraybench.layouts import parse_layout
from arraybench.progress import Progress, silent

_PIECE, _HISTORY, _OVERLAP = 30, 5, 1
"""Seconds. Each piece comes with some of its past, so that an adaptive front-end has settled."""
_SHORTEST_PIECE = 5
_MOST_SAMPLES = 20_000_000
"""In a piece, over all channels. Many channels at a high rate get shorter pieces, to fit 1 GB."""


def enhance(
    frontend: Name,
    recording: str | Path,
    output: str | Path,
    array: str,
    *,
    talker: Sequence[float] | None = None,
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
            named = describe(spec, pool)
            is_plain = named.declaration.output == "waveform" and not named.record.learns
            if others or not (is_plain and named.can_be_probed):
                raise UserError(
                    f"Name one front-end that turns any audio into a waveform, not '{frontend}'."
                )
            spans, enhanced = list(_spans(take)), np.zeros(take.frames, np.float32)
            pieces = [named.task(_enhance_piece, setup, take, *span) for span in spans]
            fade = np.linspace(0, 1, _OVERLAP * rate, dtype=np.float32)
            for index, waveform in enumerate(pool.map(pieces, named.declaration.max_workers)):
                progress("Enhancing", index + 1, len(pieces))
                _, start, stop = spans[index]
                if index:
                    earlier = enhanced[start : start + len(fade)]
                    waveform[: len(fade)] = earlier + fade * (waveform[: len(fade)] - earlier)
                enhanced[start:stop] = waveform
        except PluginError as error:
            raise UserError(f"'{frontend}' failed {error}") from None
    write_audio(output, enhanced[None], rate)
    return min(named.declaration.sample_rate or rate, rate)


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


def _enhance_piece(
    frontend: Frontend, setup: Setup, take: Take, origin: int, start: int, stop: int, watch: Watch
) -> Floats:
    audio = take.read(origin, stop)
    audio[np.ptp(audio, axis=1) == 0] = 0  # A stuck channel is dead, not loud.
    (output,) = first_signals(
        frontend, [Input(f"at {start / take.rate:.0f} s", audio)], setup, watch
    )
    return output[start - origin :]
