"""What an environment's responses and noises are like, and whether they fit its geometry."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from arraybench.arrays import Floats, Integers
from arraybench.audio import NARROWBAND_RATE
from arraybench.coherence import diffuse_coherence, mean_over_pairs, measured_coherence
from arraybench.corpora.environment import Environment
from arraybench.corpora.levels import power
from arraybench.corpora.meadb import Generator
from arraybench.corpora.noise import NoiseMaker
from arraybench.corpora.plan import plan_utterances
from arraybench.corpora.responses import direct_delays, measured_responses, responses_in
from arraybench.corpora.reverberation import reverberation_time
from arraybench.corpora.sources import synthetic
from arraybench.geometry import arrival_delays
from arraybench.stft import Stft

RATE = NARROWBAND_RATE
"""Whatever the track's, since geometry and levels show in the telephone band."""
STFT = Stft(256, 256)

_NOISE_SAMPLES = 15 * RATE
_DELAY_TOLERANCE = 0.4 / RATE
"""1.7 cm of path. A mouth that is a few centimetres off stays within it."""
_COHERENCE_TOLERANCE = 0.1
_WEAK_DB = 6
_SNR_SPEAKERS, _SNR_UTTERANCES = 4, 10
_HOPELESS_SNR_DB = -8


@dataclass(frozen=True, eq=False)
class ResponseFacts:
    name: str
    responses: Floats
    rt60: float | None
    levels_db: Floats
    """(channels,), against the median channel."""
    delays: Floats
    expected_delays: Floats
    is_measured: bool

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
    """Each part is worked out when it is first asked for."""

    environment: Environment

    @property
    def positions(self) -> Floats:
        return self.environment.array.positions

    @cached_property
    def responses(self) -> list[ResponseFacts]:
        return list(_responses(self.environment))

    @cached_property
    def noises(self) -> list[NoiseFacts]:
        return list(_noises(self.environment))

    @cached_property
    def snrs(self) -> dict[str, tuple[float, float]]:
        """The lowest and the highest at the array in each situation, in dB."""
        return _snrs(self.environment)

    def warnings(self) -> list[str]:
        """What looks like a mistake: the faults, and what may be real."""
        return self.faults() + [
            f"{facts.name}: channel {channel} is {level:+.0f} dB from the others. See array.gains."
            for facts in self.responses
            for channel, level in enumerate(facts.levels_db)
            if abs(level) > _WEAK_DB
        ]

    def faults(self) -> list[str]:
        """What would make a run meaningless. `run` refuses an environment with any of them."""
        environment, faults = self.environment, []
        if any(seat.responses for seat in environment.seats.values()):
            faults += [
                f"{facts.name}: the delays are up to {1e6 * facts.misfit():.0f} µs from what the "
                "positions give. Check the mouth, the layout and the order of the channels."
                for facts in self.responses
                if facts.is_measured and facts.misfit() > _DELAY_TOLERANCE
            ]
            faults += self._better_order(self.responses, _DELAY_TOLERANCE, "delays")
        if not faults and any(noise.field == "recorded" for noise in environment.noises):
            faults += self._better_order(
                self.noises, _COHERENCE_TOLERANCE, "coherence of the noise"
            )
        is_calibrated = environment.mixing.speech_level_db is not None
        if is_calibrated and (best := np.max([*self.snrs.values()])) < _HOPELESS_SNR_DB:
            faults.append(
                f"The levels give an SNR of {best:.0f} dB at best, which leaves no speech to "
                "recognise. With speech_level_db, a noise's level_db is in dB of full scale, or a "
                "gain on its recording. Lower those, or raise the speech."
            )
        return faults

    def _better_order(
        self, facts: Sequence[ResponseFacts | NoiseFacts], tolerance: float, evidence: str
    ) -> Iterator[str]:
        """Delays show swapped channels, unless the talker is broadside. Coherence then may."""
        same = np.arange(len(self.positions))
        orders = {"The channels seem to be in reverse order": same[::-1]}
        for i, j in combinations(same, 2):
            swapped = np.where(same == i, j, np.where(same == j, i, same))
            orders[f"Channels {i} and {j} seem swapped"] = swapped
        misfits = {
            name: np.mean([f.misfit(order) for f in facts]) for name, order in orders.items()
        }
        best, present = min(misfits, key=misfits.__getitem__), np.mean([f.misfit() for f in facts])
        if present > tolerance and misfits[best] < present / 2:
            yield f"{best}: the {evidence} would then fit the layout. See array.channels."


def _snrs(environment: Environment) -> dict[str, tuple[float, float]]:
    """Measured on a few utterances by the embedded voices, with all microphones working."""
    speech, mixing = synthetic.read(synthetic.FOLDER), environment.mixing
    speakers = sorted(speech.sexes)[:: len(speech.sexes) // _SNR_SPEAKERS]
    planned = plan_utterances(speech, speakers, environment, "test", _SNR_UTTERANCES, seed=0)
    generator, ranges = Generator(environment, 0, RATE), {}
    for name in environment.situations:
        utterances = [replace(u, situation=name, fault=None) for u in planned]
        excess = [generator.scene(u).snr_db - (u.snr_db or 0) for u in utterances]
        is_drawn = mixing.speech_level_db is None
        low, high = (
            np.add(mixing.snr_db, np.mean(excess)) if is_drawn else (min(excess), max(excess))
        )
        ranges[name] = float(low), float(high)
    return ranges


def _responses(environment: Environment) -> Iterator[ResponseFacts]:
    positions = environment.array.positions
    for name, seat in environment.seats.items():
        sounds = dict.fromkeys(s for sounds in (seat.responses or {}).values() for s in sounds)
        found = [(f"{name}, {s.files[0].name}", measured_responses(s, RATE)) for s in sounds]
        for title, responses in found or [(name, responses_in(environment, seat.mouth, RATE))]:
            levels = 10 * np.log10((responses.astype(float) ** 2).sum(axis=1) + 1e-20)
            yield ResponseFacts(
                title,
                responses,
                reverberation_time(responses, RATE),
                levels - np.median(levels),
                direct_delays(responses, positions, RATE),
                arrival_delays(positions, np.array(seat.mouth)),
                bool(found),
            )


def _noises(environment: Environment) -> Iterator[NoiseFacts]:
    """Chatter needs a speech source, so random noise stands in for it."""
    theory = diffuse_coherence(environment.array.positions, STFT.frequencies(RATE))
    for name, noises in environment.situations.items():
        steady = {key: noise.model_copy(update={"chatter": False}) for key, noise in noises.items()}
        noise = NoiseMaker(environment, RATE, _NOISE_SAMPLES, 0, name, "train").total(steady).audio
        spectra = STFT.analyse(noise)
        spectrum_db = 10 * np.log10((abs(spectra) ** 2).mean(axis=(0, 1)) + 1e-20)
        coherence = measured_coherence(spectra).real
        yield NoiseFacts(name, 10 * np.log10(power(noise)), spectrum_db, coherence, theory)
