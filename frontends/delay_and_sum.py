"""The front-ends of Höge et al.: delay-and-sum, with or without a Wiener post-filter."""

from typing import Annotated

from annotated_types import Interval

from arraybench.arrays import Floats
from arraybench.frontends import Setup, frontend
from arraybench.frontends.postfilter import Coherence, postfilter_gains
from arraybench.frontends.steering import align, steering_vectors
from arraybench.stft import Stft

STFT = Stft(block=200, fft_size=512)

Gain = Annotated[float, Interval(ge=0, le=1)]
BelowOne = Annotated[float, Interval(ge=0, lt=1)]


@frontend("das")
def delay_and_sum(audio: Floats, setup: Setup) -> Floats:
    """Delay-and-sum, steered at the talker's nominal position."""
    steering = steering_vectors(setup.nominal_delays[:, None], STFT.frequencies(setup.sample_rate))
    return STFT.synthesise(align(STFT.analyse(audio), steering).mean(axis=0), audio.shape[1])


@frontend("das-postfilter")
def delay_and_sum_with_postfilter(
    audio: Floats,
    setup: Setup,
    *,
    coherence: Coherence = "theoretical",
    floor: Gain = 0.8,
    smoothing: BelowOne = 0.8,
    cap: BelowOne = 0.99,
) -> Floats:
    """Delay-and-sum, then a Wiener post-filter from the coherence of the noise."""
    frequencies = STFT.frequencies(setup.sample_rate)
    steering = steering_vectors(setup.nominal_delays[:, None], frequencies)
    aligned = align(STFT.analyse(audio), steering)
    gains = postfilter_gains(
        aligned,
        steering,
        setup.positions,
        frequencies,
        coherence=coherence,
        cap=cap,
        smoothing=smoothing,
        floor=floor,
    )
    return STFT.synthesise(gains * aligned.mean(axis=0), audio.shape[1])
