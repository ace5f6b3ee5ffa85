"""What can be measured of a front-end from outside: delay, look-ahead and beam pattern."""

import numpy as np
import scipy

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE, resample
from arraybench.bench.adapters.frontend import Frontend, Input
from arraybench.bench.adapters.loading import enhance_all
from arraybench.bench.adapters.look_ahead import delay, look_ahead_ms, real_probe, rms, variants
from arraybench.bench.adapters.probe_signals import probe_scene
from arraybench.bench.results.entry import BeamPattern, Behaviour
from arraybench.bench.workers.messages import Watch
from arraybench.frontends import Setup
from arraybench.frontends.features import extract_features
from arraybench.frontends.features.framing import FRAME
from arraybench.frontends.localization.directions import far_setup, principal_axes
from arraybench.geometry import SPEED_OF_SOUND

_LINEAR = 1e-2
_REPEATS = 3

_TONES = (500, 1000, 2000, 3500)
_TONE_SECONDS, _TONE_LEVEL = 0.1, 0.01


def measure_behaviour(
    frontend: Frontend, setup: Setup, mixture: Floats | None, features: str | None, watch: Watch
) -> Behaviour:
    """Feed a front-end made-up audio and perhaps a real mixture, all in one go.

    `features` is the kind that follows its waveform, if their wait counts too.
    """
    (audio, truth), rate = probe_scene(setup), setup.sample_rate
    originals = [audio, *([] if mixture is None else [real_probe(mixture, rate)])]
    # A streaming front-end cannot see the future, so there is no need to change it.
    block_ms = frontend.declaration.block_ms
    futures = [] if block_ms and not features else list(variants(originals, rate))
    azimuths, tones = _tones_from_all_sides(setup)
    long_audio = np.pad(audio, ((0, 0), (0, _REPEATS * audio.shape[1])), mode="wrap")
    tones = np.pad(tones, ((0, 0), (0, max(audio.shape[1] - tones.shape[1], 0))))
    under_tones = long_audio[:, : tones.shape[1]]

    signals = [tones, under_tones, tones + under_tones, *originals, *(v.audio for v in futures)]
    has_frames = bool(features) or frontend.declaration.output == "features"
    inputs = [Input(f"probe{n}", x) for n, x in enumerate(signals + [long_audio] * has_frames)]
    outputs = enhance_all(frontend, inputs, setup, watch)
    of_tones, of_audio, of_both, *heard = (output.signals[0] for output in outputs)
    lag, hop, pattern = 0.0, 1 / rate, None
    if frontend.declaration.output == "waveform":
        lag = delay(heard[0], np.asarray(truth.speech).mean(axis=0)) / rate
        is_fixed = rms(of_both - of_tones - of_audio) < _LINEAR * rms(of_tones)
        pattern = _pattern(azimuths, of_tones, rate) if is_fixed and len(audio) > 1 else None
    if features:
        heard = [extract_features(resample(waveform, rate), features) for waveform in heard]
    if has_frames:  # Some may be missing at the end, so only two lengths tell their distance.
        more_frames = max(len(heard.pop()) - len(heard[0]), 1)
        hop = round(_REPEATS * audio.shape[1] / more_frames) / rate

    changed = list(zip(futures, heard[len(originals) :], strict=True))
    wait = look_ahead_ms(heard, changed, hop, lag) if futures else 0
    if features and wait:  # A frame stands for its middle, and not for its start.
        wait -= round(1000 * FRAME / 2 / NARROWBAND_RATE)
    if not block_ms:
        return Behaviour(look_ahead_ms=wait, beam_pattern=pattern)
    times = np.concatenate([output.block_seconds for output in outputs[1:]])  # Once it is warm.
    return Behaviour(
        look_ahead_ms=None if wait is None else max(wait, round(block_ms + 1000 * max(lag, 0))),
        block_ms=block_ms,
        block_time_ms=float(f"{1000 * np.percentile(times, 99):.2g}"),
        beam_pattern=pattern,
    )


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
