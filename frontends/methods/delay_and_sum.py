"""The front-ends of Höge et al.: delay-and-sum, with or without a Wiener post-filter."""

from arraybench.arrays import Floats
from arraybench.frontends import Setup, frontend
from arraybench.frontends.beamforming.postfilter import BelowOne, Coherence, Gain, Postfilter
from arraybench.frontends.beamforming.steering import align, steering_vectors
from arraybench.stft import Stft

STFT = Stft(block=200, fft_size=512)
"""At 8 kHz."""


@frontend("das")
def delay_and_sum(audio: Floats, setup: Setup) -> Floats:
    """Delay-and-sum, steered at the talker's nominal position."""
    return summed(audio, setup, setup.nominal_delays[:, None])


@frontend("das-postfilter")
def delay_and_sum_with_postfilter(
    audio: Floats,
    setup: Setup,
    *,
    coherence: Coherence = Postfilter.coherence,
    floor: Gain = Postfilter.floor,
    smoothing: BelowOne = Postfilter.smoothing,
    cap: BelowOne = Postfilter.cap,
) -> Floats:
    """Delay-and-sum, then a Wiener post-filter from the coherence of the noise."""
    postfilter = Postfilter(coherence, floor, smoothing, cap)
    return summed(audio, setup, setup.nominal_delays[:, None], postfilter)


def summed(
    audio: Floats, setup: Setup, delays: Floats, postfilter: Postfilter | None = None
) -> Floats:
    """The mean of the channels, less their (channels, 1 or frames) delays.

    The blocks overlap, so a change of the delays is a cross-fade and makes no click.
    """
    stft = STFT.at(setup.sample_rate)
    frequencies = stft.frequencies(setup.sample_rate)
    steering = steering_vectors(delays, frequencies)
    aligned = align(stft.analyse(audio), steering)
    output = aligned.mean(axis=0)
    if postfilter:
        output *= postfilter.gains(aligned, steering, setup.positions, frequencies)
    return stft.synthesise(output, audio.shape[1])
