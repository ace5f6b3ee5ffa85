"""What an environment's responses and noises are like, and whether they fit its geometry."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy

from arraybench.arrays import Floats, Integers
from arraybench.audio import SAMPLE_RATE
from arraybench.coherence import diffuse_coherence, mean_over_pairs, measured_coherence
from arraybench.corpora.environment import Environment
from arraybench.corpora.levels import power
from arraybench.corpora.noise import NoiseMaker
from arraybench.corpora.responses import direct_delays, measured_responses, responses_in
from arraybench.geometry import arrival_delays
from arraybench.stft import Stft

STFT = Stft(256, 256)

_NOISE_SAMPLES = 15 * SAMPLE_RATE
_DELAY_TOLERANCE = 0.4 / SAMPLE_RATE
"""1.7 cm of path. A mouth that is a few centimetres off stays within it."""
_COHERENCE_TOLERANCE = 0.1
_WEAK_DB = 6


@dataclass(frozen=True, eq=False)
class ResponseFacts:
    name: str
    responses: Floats
    rt60: float | None
    levels_db: Floats
    """(channels,), against the median channel."""
    delays: Floats
    expected_delays: Floats

    def misfit(self, order: Integers | slice = slice(None)) -> float:
        """The worst delay's error in seconds, with the channels in some order."""
        return float(abs(self.delays[order] - self.expected_delays).max())


@dataclass(frozen=True, eq=False)
class NoiseFacts:
    name: str
    level_db: float
    spectrum_db: Floats
    """(bins,)."""
    coherence: Floats
    """(bins, channels, channels), its real part."""
    theory: Floats

    def misfit(self, order: Integers | slice = slice(None)) -> float:
        """The RMS distance from a diffuse field's coherence, with the channels in some order."""
        if self.theory.shape[1] < 2:
            return 0.0
        squares = (self.coherence[:, order][:, :, order] - self.theory) ** 2
        return float(np.sqrt(mean_over_pairs(squares)[2:-8].mean()))


@dataclass(frozen=True, eq=False)
class Inspection:
    positions: Floats
    responses: list[ResponseFacts]
    noises: list[NoiseFacts]

    @classmethod
    def of(cls, environment: Environment) -> "Inspection":
        return cls(
            environment.array.positions, list(_responses(environment)), list(_noises(environment))
        )

    def warnings(self) -> list[str]:
        """What looks like a mistake."""
        warnings = [
            f"{facts.name}: channel {channel} is {level:+.0f} dB from the others. See array.gains."
            for facts in self.responses
            for channel, level in enumerate(facts.levels_db)
            if abs(level) > _WEAK_DB
        ]
        warnings += [
            f"{facts.name}: the delays are up to {facts.misfit() * SAMPLE_RATE:.1f} samples from "
            "what the positions give. Check the mouth, the layout and the order of the channels."
            for facts in self.responses
            if facts.misfit() > _DELAY_TOLERANCE
        ]
        return warnings + list(self._better_order())

    def _better_order(self) -> Iterator[str]:
        """Delays show swapped channels, unless the talker is broadside. Coherence then may."""
        same = np.arange(len(self.positions))
        orders = {"The channels seem to be in reverse order": same[::-1]}
        for i, j in combinations(same, 2):
            orders[f"Channels {i} and {j} seem swapped"] = np.where(
                same == i, j, np.where(same == j, i, same)
            )
        for facts, tolerance in (
            (self.responses, _DELAY_TOLERANCE),
            (self.noises, _COHERENCE_TOLERANCE),
        ):
            misfits = {
                n: float(np.mean([f.misfit(order) for f in facts])) for n, order in orders.items()
            }
            best, present = (
                min(misfits, key=misfits.__getitem__),
                np.mean([f.misfit() for f in facts]),
            )
            if present > tolerance and misfits[best] < present / 2:
                evidence = "delays" if facts is self.responses else "coherence of the noise"
                yield f"{best}: the {evidence} would then fit the layout."
                return


def decay_powers(responses: Floats) -> Floats:
    """The mean square over the channels, without the slow offsets below speech."""
    highpass = scipy.signal.butter(4, 100, "high", fs=SAMPLE_RATE, output="sos")
    return np.asarray((scipy.signal.sosfilt(highpass, responses) ** 2).mean(axis=0))


def reverberation_time(responses: Floats) -> float | None:
    """From the backward-integrated decay between -5 and -35 dB, or -25 dB where noise ends it."""
    powers = decay_powers(responses)
    floor = np.median(powers[-max(len(powers) // 10, 1) :])
    remaining = np.cumsum((powers - floor)[::-1])[::-1]
    decay = 10 * np.log10(
        np.minimum.accumulate(remaining / remaining.max(initial=1e-30)).clip(1e-12)
    )
    end = -35 if floor * len(powers) < 1e-3 * powers.sum() else -25
    falling = np.flatnonzero((decay < -5) & (decay > end))
    slope = np.polyfit(falling / SAMPLE_RATE, decay[falling], 1)[0] if len(falling) > 16 else 0
    return float(-60 / slope) if slope < 0 else None


def _responses(environment: Environment) -> Iterator[ResponseFacts]:
    positions = environment.array.positions
    for name, seat in environment.seats.items():
        sounds = dict.fromkeys(s for sounds in (seat.responses or {}).values() for s in sounds)
        found = [(f"{name}, {s.files[0].name}", measured_responses(s)) for s in sounds]
        for title, responses in found or [(name, responses_in(environment, seat.mouth))]:
            levels = 10 * np.log10((responses.astype(float) ** 2).sum(axis=1) + 1e-20)
            yield ResponseFacts(
                title,
                responses,
                reverberation_time(responses),
                levels - np.median(levels),
                direct_delays(responses, positions),
                arrival_delays(positions, np.array(seat.mouth)),
            )


def _noises(environment: Environment) -> Iterator[NoiseFacts]:
    """Chatter needs a speech source, so random noise stands in for it."""
    theory = diffuse_coherence(environment.array.positions, STFT.frequencies(SAMPLE_RATE))
    for name, noises in environment.situations.items():
        steady = {key: noise.model_copy(update={"chatter": False}) for key, noise in noises.items()}
        noise = NoiseMaker(environment, _NOISE_SAMPLES, 0, name, "train").total(steady)
        spectra = STFT.analyse(noise)
        spectrum_db = 10 * np.log10((abs(spectra) ** 2).mean(axis=(0, 1)) + 1e-20)
        coherence = measured_coherence(spectra).real
        yield NoiseFacts(name, 10 * np.log10(power(noise)), spectrum_db, coherence, theory)
