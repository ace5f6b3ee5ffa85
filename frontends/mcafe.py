"""The multi-channel advanced front-end: our best combination."""

from pathlib import Path

from arraybench.arrays import Complexes, Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.frontends import Setup, frontend
from arraybench.frontends.beamforming import guided
from arraybench.frontends.networks import SHIPPED, load_weights
from arraybench.frontends.postfilter import Gain
from arraybench.frontends.registry import NOMINAL
from arraybench.frontends.steered import delays_towards
from arraybench.frontends.steering import align, steering_vectors

TRAINING_DATA = "Training speakers of AN4, Arabic Speech Commands and FSDD, in simulated places."


@frontend("mcafe", sample_rate=SAMPLE_RATE, training_data=TRAINING_DATA)
def mcafe(
    audio: Floats,
    setup: Setup,
    *,
    floor: Gain = 0.1,
    steering: str = NOMINAL,
    weights: Path | None = None,
) -> Floats:
    """On-line MVDR and a post-filter, guided by causal networks. It drops faulty microphones."""
    beam, gains = beam_and_gains(audio, setup, steering, weights)
    return guided.STFT.synthesise((floor + (1 - floor) * gains) * beam, audio.shape[1])


def beam_and_gains(
    audio: Floats, setup: Setup, steering: str = NOMINAL, weights: Path | None = None
) -> tuple[Complexes, Floats]:
    """The beamformer's (frames, bins) output, and the post-filter's gains for it."""
    stft, network = guided.STFT, load_weights(weights or SHIPPED / "masks.npz")
    delays = delays_towards(steering, audio, setup, stft)
    vectors = steering_vectors(delays, stft.frequencies(SAMPLE_RATE))
    listening = guided.Listening.of(align(stft.analyse(audio), vectors))
    mask = guided.network_mask(network, "guide", listening.guide_cues())
    beam, cues = listening.postfilter_cues(mask, *listening.beamformer(mask))
    return beam, guided.network_mask(network, "postfilter", cues, guided.POSTFILTER_LOOK_AHEAD)
