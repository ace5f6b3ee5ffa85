"""Whether a track's sources have anything above the telephone band."""

from collections.abc import Sequence

from arraybench.corpora.environment import Environment
from arraybench.corpora.speech import Recording
from arraybench.stft import Stft, squared_magnitude

WIDEBAND_RATE = 16000

_UPPER_BAND_HZ = 4500
_LEAST_SHARE = 10 ** (-55 / 10)
"""Of the power. Upsampled audio has only the noise of rounding there."""
_SAMPLED_RECORDINGS = 12
_STFT = Stft(512, 512)


def narrowband_source(
    name: str, recordings: Sequence[Recording], environment: Environment
) -> str | None:
    """The first that has no upper band: the speech, by a sample of it, or an environment's file."""
    upper = whole = 0.0
    for recording in recordings[:: -(-len(recordings) // _SAMPLED_RECORDINGS)]:
        audio, rate = recording.read()
        if rate < WIDEBAND_RATE:
            return name
        powers = squared_magnitude(_STFT.analyse(audio - audio.mean())).sum(axis=(0, 1))
        upper += float(powers[_STFT.frequencies(rate) > _UPPER_BAND_HZ].sum())
        whole += float(powers.sum())
    if upper < _LEAST_SHARE * whole:
        return name
    narrow = (sound.files[0].name for sound in environment.sounds if sound.rate < WIDEBAND_RATE)
    return next(narrow, None)
