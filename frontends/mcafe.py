"""The multi-channel advanced front-end: our best combination."""

from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.frontends import Setup, frontend
from arraybench.frontends.beamforming import guided
from arraybench.frontends.beamforming.masks import steady_share
from arraybench.frontends.networks import load_weights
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
    floor: Gain = 0.8,
    steering: str = NOMINAL,
    weights: Path | None = None,
) -> Floats:
    """On-line MVDR and a post-filter, guided by causal networks. It drops faulty microphones.

    The post-filter takes other talkers and bursts down to the steady noise, but steady noise only
    down to `floor`. The AFE removes that more gently, and so keeps weak consonants.
    """
    stft, network = guided.STFT, load_weights(weights or guided.WEIGHTS)
    delays = delays_towards(steering, audio, setup, stft)
    vectors = steering_vectors(delays, stft.frequencies(SAMPLE_RATE))
    listening = guided.Listening.of(align(stft.analyse(audio), vectors))
    mask = guided.network_mask(network, "guide", listening.guide_cues())
    beam, cues = listening.postfilter_cues(mask, *listening.beamformer(mask))
    gains = guided.network_mask(network, "postfilter", cues, guided.POSTFILTER_LOOK_AHEAD)
    kept = floor * np.sqrt(steady_share(beam))
    return stft.synthesise((kept + (1 - kept) * gains) * beam, audio.shape[1])
