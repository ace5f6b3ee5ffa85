"""What can be measured of a front-end from outside: delay, look-ahead and beam pattern."""

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.bench.adapters.frontend import Frontend, Input
from arraybench.bench.adapters.loading import first_signals
from arraybench.bench.adapters.probe_signals import probe_scene
from arraybench.bench.results.entry import BeamPattern, Behaviour
from arraybench.bench.workers.messages import Watch
from arraybench.frontends import Setup
from arraybench.frontends.localization.directions import far_setup, principal_axes
from arraybench.geometry import SPEED_OF_SOUND

_CUTS = np.arange(15000, 18000, 331) / 8000
"""Seconds at which the future is changed. The odd step meets every part of a front-end's blocks."""
_LONGEST_LOOK_AHEAD = 1.0
_UNCHANGED = 1e-4
"""Of the output's RMS. Smaller differences are rounding."""
_LINEAR = 1e-2
_REPEATS = 3

_TONES = (500, 1000, 2000, 3500)
_TONE_SECONDS, _TONE_LEVEL = 0.1, 0.01


def measure_behaviour(frontend: Frontend, setup: Setup, watch: Watch) -> Behaviour:
    """Feed a front-end made-up audio, all in one go, and tell how it behaves."""
    (audio, truth), rate = probe_scene(setup), setup.sample_rate

    def outputs(*signals: Floats) -> list[Floats]:
        inputs = (Input(f"probe{number}", signal) for number, signal in enumerate(signals))
        return first_signals(frontend, inputs, setup, watch)

    futures = [_other_future(audio, round(cut * rate), n % 2 == 1) for n, cut in enumerate(_CUTS)]
    if frontend.declaration.output == "features":
        # Frames may be missing at the end, so only two lengths tell how far apart they are.
        longer, plain, *changed = outputs(np.tile(audio, 1 + _REPEATS), audio, *futures)
        hop = round(_REPEATS * audio.shape[1] / max(len(longer) - len(plain), 1))
        return Behaviour(look_ahead_ms=_look_ahead_ms(plain, changed, hop / rate))

    azimuths, tones = _tones_from_all_sides(setup)
    tones = np.pad(tones, ((0, 0), (0, max(audio.shape[1] - tones.shape[1], 0))))
    long_audio = np.pad(audio, ((0, 0), (0, tones.shape[1] - audio.shape[1])), mode="wrap")
    of_tones, of_audio, of_both, plain, *changed = outputs(
        tones, long_audio, tones + long_audio, audio, *futures
    )
    lag = delay(plain, np.asarray(truth.speech)[0]) / rate
    is_fixed = _rms(of_both - of_tones - of_audio) < _LINEAR * _rms(of_tones)
    has_beam = is_fixed and len(audio) > 1 and frontend.declaration.output == "waveform"
    return Behaviour(
        look_ahead_ms=_look_ahead_ms(plain, changed, 1 / rate, lag),
        beam_pattern=_pattern(azimuths, of_tones, rate) if has_beam else None,
    )


def delay(output: Floats, reference: Floats) -> int:
    """The samples by which a waveform lags behind the speech in it."""
    size = 2 * len(reference)
    cross = scipy.fft.rfft(output, size) * scipy.fft.rfft(reference, size).conj()
    lag = int(abs(scipy.fft.irfft(cross / np.sqrt(abs(cross) + 1e-20))).argmax())
    return lag if lag < len(reference) else lag - size


def _other_future(audio: Floats, cut: int, louder: bool) -> Floats:
    """Louder or quieter than anything before, since a front-end may track either extreme."""
    changed = audio.copy()
    other = audio[::-1, ::-1][:, : audio.shape[1] - cut]
    changed[:, cut:] = other * (0.9 / abs(other).max() if louder else 0.01)
    return changed


def _look_ahead_ms(plain: Floats, changed: list[Floats], hop: float, lag: float = 0) -> int | None:
    """A front-end whose output lags has seen that much more of the future. Both are seconds."""
    reach = lag + max(_CUTS - [hop * _first_change(plain, output) for output in changed])
    return max(round(1000 * reach), 0) if reach < _LONGEST_LOOK_AHEAD else None


def _first_change(before: Floats, after: Floats) -> int:
    """A sample or a frame."""
    length = min(len(before), len(after))
    differs = abs(before[:length] - after[:length]) > _UNCHANGED * _rms(before)
    return int(np.nonzero(differs)[0].min(initial=length))


def _rms(signal: Floats) -> float:
    return float(np.linalg.norm(signal.astype(float)) / np.sqrt(max(signal.size, 1)))


def _tones_from_all_sides(setup: Setup) -> tuple[Floats, Floats]:
    """Azimuths, and (channels, samples) in which a chord comes from each of them in turn."""
    limit = 90 if principal_axes(setup.positions)[1] <= 1 else 180
    azimuths = np.linspace(-limit, limit, 37)
    ahead = far_setup(setup.positions, setup.sample_rate).orientations[0]
    angles = np.radians(azimuths)
    directions = np.outer(np.cos(angles), ahead) + np.outer(
        np.sin(angles), np.cross([0, 0, 1], ahead)
    )
    leads = (setup.positions - setup.positions.mean(axis=0)) @ directions.T / SPEED_OF_SOUND
    times = (
        leads[..., None] + np.arange(round(_TONE_SECONDS * setup.sample_rate)) / setup.sample_rate
    )
    chords = np.sum([np.cos(2 * np.pi * tone * times) for tone in _TONES], axis=0)
    return azimuths, (_TONE_LEVEL * chords).reshape(len(leads), -1).astype(np.float32)


def _pattern(azimuths: Floats, output: Floats, rate: int) -> BeamPattern:
    """Each tone's level in the steady middle of each chord."""
    length = round(_TONE_SECONDS * rate)
    chords = output[: len(azimuths) * length].reshape(len(azimuths), -1)
    middle = chords[:, length * 2 // 5 : length * 3 // 5]
    amplitudes = abs(scipy.fft.rfft(middle)) * 2 / middle.shape[1] / _TONE_LEVEL
    decibels = (20 * np.log10(amplitudes.astype(float) + 1e-3)).round(1)
    gains = {tone: decibels[:, tone * middle.shape[1] // rate].tolist() for tone in _TONES}
    return BeamPattern(azimuths=azimuths.tolist(), gains_db=gains)
