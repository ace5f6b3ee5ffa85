"""A front-end or localizer with its parameters set, held to the contract."""

import inspect
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from arraybench.arrays import Floats, single_precision
from arraybench.audio import resample
from arraybench.declaration import DECLARATION, Declaration
from arraybench.errors import ContractError, UserError, listing
from arraybench.frontends.contract import Lesson, Localization, Oracle, Setup
from arraybench.frontends.plugins import parameters
from arraybench.frontends.plugins.registry import FRONTENDS, Registry, Target
from arraybench.frontends.plugins.specs import Spec
from arraybench.frontends.plugins.streaming import Streamer

MAX_FEATURE_COLUMNS = 1024

Fitted = dict[str, Any]


@dataclass(eq=False)
class Plugin:
    """Call it with audio at any rate. It resamples around the front-end and checks its output."""

    target: Target
    parameters: dict[str, Any]
    _built: Callable[..., Any] | None = None

    @classmethod
    def load(cls, spec: Spec, registry: Registry = FRONTENDS) -> Plugin:
        target = registry.find(spec)
        name = getattr(target, DECLARATION).name
        return cls(target, parameters.resolve(name, target, spec.parameters))

    @property
    def declaration(self) -> Declaration:
        declaration: Declaration = getattr(self.target, DECLARATION)
        return declaration

    def build(self) -> Any:
        """What is called for each utterance. A class is built on the first call of this."""
        if self._built is None:
            is_class = inspect.isclass(self.target)
            bound = partial(self.target, **self.parameters)
            self._built = bound() if is_class else bound
        return self._built

    @cached_property
    def streamer(self) -> Streamer | None:
        block_ms = self.declaration.block_ms
        return Streamer(self.build(), block_ms) if block_ms else None

    @property
    def learns(self) -> bool:
        return inspect.isclass(self.target) and hasattr(self.target, "fit")

    def fit(self, lessons: Iterable[Lesson], setup: Setup) -> Fitted:
        """What a new instance learns from some lessons."""
        rate = self.declaration.sample_rate or setup.sample_rate
        at_its_rate = partial(resample, rate=setup.sample_rate, new_rate=rate)
        own = (
            replace(x, speech=at_its_rate(x.speech), noise=at_its_rate(x.noise)) for x in lessons
        )
        fitted = self.target(**self.parameters).fit(own, replace(deepcopy(setup), sample_rate=rate))
        if not isinstance(fitted, dict) or not all(
            isinstance(value, np.ndarray) and not value.dtype.hasobject for value in fitted.values()
        ):
            raise ContractError("`fit` must return a dict of NumPy arrays, for `load` to take.")
        return fitted

    def __call__(self, audio: Floats, setup: Setup, oracle: Oracle | None = None) -> Floats:
        """One waveform at the rate and length of (channels, samples) `audio`, or features."""
        output, samples = self._call(audio, setup, oracle)
        if self.declaration.output != "waveform":
            return checked_features(output) if self.declaration.output == "features" else output
        waveform = checked_waveform(output, samples)
        waveform = resample(
            waveform, self.declaration.sample_rate or setup.sample_rate, setup.sample_rate
        )
        return with_length(waveform, audio.shape[1])

    def localize(self, audio: Floats, setup: Setup) -> Localization:
        """A localizer's estimates."""
        found, _ = self._call(audio, setup, None)
        if not isinstance(found, Localization):
            raise ContractError(f"it returned {type(found).__name__}. Return a Localization.")
        times, delays, confidence = (np.asarray(a, float) for a in vars(found).values())
        if times.ndim != 1 or (delays.shape, confidence.shape) != (
            (len(times), len(audio)),
            times.shape,
        ):
            raise ContractError("return a time, a confidence and every channel's delay per frame.")
        if not (np.diff(times) > 0).all() or not np.isfinite(delays[confidence != 0]).all():
            raise ContractError("times must rise, and delays be finite where confidence is not 0.")
        return Localization(times, np.where(confidence[:, None] > 0, delays, 0), confidence)

    def _call(self, audio: Floats, setup: Setup, oracle: Oracle | None) -> tuple[Any, int]:
        """Its output, and its input's length. It gets copies, which it may change in place."""
        declaration = self.declaration
        rate = declaration.sample_rate or setup.sample_rate
        check_microphone_count(declaration, len(audio))

        def at_its_rate(signal: Floats) -> Floats:
            return np.array(resample(signal, setup.sample_rate, rate), np.float32)

        own_audio = at_its_rate(audio)
        own_setup = replace(deepcopy(setup), sample_rate=rate)
        arguments: list[Any] = [own_audio, own_setup]
        if declaration.oracle:
            if oracle is None:
                raise UserError(f"'{declaration.name}' is an oracle: it needs simulated audio.")
            truth: dict[str, Any] = {need: getattr(oracle, need) for need in declaration.oracle}
            copies = {k: v.copy() if k == "delays" else at_its_rate(v) for k, v in truth.items()}
            arguments.append(Oracle(**copies))
        return (self.streamer or self.build())(*arguments), own_audio.shape[1]


def check_microphone_count(declaration: Declaration, count: int) -> None:
    """Refuse an array that a front-end does not claim to support."""
    if count not in declaration.microphones:
        counts = declaration.microphones
        supported = (
            f"{min(counts)} to {max(counts)}"
            if isinstance(counts, range) and counts.step == 1
            else listing(map(str, counts))
        )
        raise UserError(f"'{declaration.name}' takes {supported} microphones, not {count}.")


def with_length(waveform: Floats, samples: int) -> Floats:
    """Cut or padded at the end, since resampling and block processing round the length."""
    if len(waveform) == samples:
        return waveform
    return np.pad(waveform[:samples], (0, max(samples - len(waveform), 0)))


def checked_waveform(output: Any, samples: int) -> Floats:
    waveform = _finite_floats(output)
    if waveform.shape != (samples,):
        raise ContractError(
            f"it returned shape {waveform.shape}, not ({samples},). "
            "Return one channel, cut or padded to the input's length."
        )
    return waveform


def checked_features(output: Any) -> Floats:
    features = _finite_floats(output)
    if features.ndim != 2 or not 1 <= features.shape[1] <= MAX_FEATURE_COLUMNS:
        raise ContractError(
            f"it returned shape {features.shape}. "
            f"Return (frames, columns), with at most {MAX_FEATURE_COLUMNS} columns."
        )
    return features


def _finite_floats(output: Any) -> Floats:
    array = np.asarray(output) if hasattr(output, "__array__") else None
    if array is None or array.dtype.kind != "f":
        kind = type(output).__name__ if array is None else f"an array of {array.dtype}"
        raise ContractError(f"it returned {kind}. Return a NumPy array of real floats.")
    if (floats := single_precision(array)) is None:
        raise ContractError(
            "it returned NaN or infinite values. Guard divisions and inverses against silence."
        )
    return floats
