"""The terminal side of the Advanced Front-End, ETSI ES 202 050, at 8 kHz.

two Wiener stages -> offset removal -> waveform weighting -> cepstrum -> blind equalisation
"""

from dataclasses import dataclass

import numpy as np

from arraybench.arrays import Flags, Floats
from arraybench.frontends.features.cepstrum import LOG_ENERGY, STATIC_COLUMNS, Cepstrum
from arraybench.frontends.features.framing import FRAME, HOP, remove_offset
from arraybench.frontends.features.speech_flags import speech_flags
from arraybench.frontends.features.weighting import weigh_frames
from arraybench.frontends.features.wiener import FirstStage, first_stage, second_stage
from arraybench.kernels import kernel

_LOST_BLOCKS = 6
"""The filters are zero-phase, so their delay shows as blocks missing at the end."""
_OFFSET_POLE = 1 - 1 / 1024
_CEPSTRUM = Cepstrum(
    pre_emphasis=0.9,
    window=0.54 - 0.46 * np.cos(2 * np.pi * (np.arange(FRAME) + 0.5) / FRAME),
    magnitudes=False,
    log_band_floor=-10,
    weigh_frames=weigh_frames,
)

_EQUALISER_STEP = 9 / 1024
_EQUALISER_GATE = 211 / 64
_FLAT_CEPSTRUM = (
    *(-6.618909, 0.198269, -0.740308, 0.055132, -0.227086, 0.144280),
    *(-0.112451, -0.146940, -0.327466, 0.134571, 0.027884, -0.114905),
)


@dataclass(frozen=True, eq=False)
class AfeOutput:
    """What the terminal computes from one signal."""

    static: Floats
    """(frames, 14): c1 to c12 after equalisation, c0 and the log energy."""
    denoised: Floats
    """The signal after offset removal, from the first block that is not all zeros."""
    leading_zeros: int
    """Frames that stand for blocks of digital silence at the start."""
    first_stage: FirstStage | None

    def speech_flags(self) -> Flags:
        """Which frames the server keeps when it drops pauses."""
        flags = np.zeros(len(self.static), bool)
        if self.first_stage:
            flags[self.leading_zeros :] = speech_flags(self.first_stage)
        return flags


def advanced_front_end(samples: Floats) -> AfeOutput:
    """Run the front-end on one channel on the 16-bit scale."""
    blocks = np.asarray(samples[: len(samples) // HOP * HOP], np.float64).reshape(-1, HOP)
    static = np.zeros((max(len(blocks) - _LOST_BLOCKS, 0), STATIC_COLUMNS))
    leading_zeros = next((index for index, block in enumerate(blocks) if block.any()), len(blocks))
    if leading_zeros >= len(static):
        return AfeOutput(static, np.zeros(0), len(static), None)

    first = first_stage(blocks[leading_zeros:].ravel())
    denoised = second_stage(first)
    remove_offset(denoised, _OFFSET_POLE)
    static[leading_zeros:] = _CEPSTRUM.of(denoised, len(static) - leading_zeros)
    _equalise(static[leading_zeros:])
    return AfeOutput(static, denoised, leading_zeros, first)


@kernel
def _equalise(static: Floats) -> None:
    """Blind equalisation: an LMS filter pulls the mean of c1 to c12 to that of a flat spectrum."""
    bias = np.zeros(len(_FLAT_CEPSTRUM))
    for frame in range(len(static)):
        step = _EQUALISER_STEP * min(max(static[frame, LOG_ENERGY] - _EQUALISER_GATE, 0.0), 1.0)
        for index in range(len(bias)):
            static[frame, index] -= bias[index]
            bias[index] += step * (static[frame, index] - _FLAT_CEPSTRUM[index])
