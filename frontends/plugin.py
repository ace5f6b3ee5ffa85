"""A front-end with its parameters set, held to the contract."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import resample
from arraybench.errors import UserError, listing
from arraybench.frontends import parameters
from arraybench.frontends.contract import (
    DECLARATION,
    ContractError,
    Declaration,
    Oracle,
    Setup,
    description_of,
)
from arraybench.frontends.registry import Target, find
from arraybench.frontends.specs import Spec

MAX_FEATURE_COLUMNS = 1024


@dataclass(eq=False)
class Plugin:
    """Call it with audio at any rate. It resamples around the front-end and checks its output."""

    target: Target
    parameters: dict[str, Any]
    _built: Callable[..., Any] | None = None

    @classmethod
    def load(cls, spec: Spec) -> "Plugin":
        target = find(spec)
        name = getattr(target, DECLARATION).name
        return cls(target, parameters.resolve(name, target, spec.parameters))

    @property
    def declaration(self) -> Declaration:
        declaration: Declaration = getattr(self.target, DECLARATION)
        return declaration

    @property
    def description(self) -> str:
        return description_of(self.target)

    def build(self) -> Callable[..., Any]:
        """What is called for each utterance. A class is built on the first call of this."""
        if self._built is None:
            is_class = inspect.isclass(self.target)
            bound = partial(self.target, **self.parameters)
            self._built = bound() if is_class else bound
        return self._built

    def __call__(self, audio: Floats, setup: Setup, oracle: Oracle | None = None) -> Floats:
        """One waveform at the rate and length of (channels, samples) `audio`, or features."""
        declaration, rate = self.declaration, setup.sample_rate
        check_microphone_count(declaration, len(audio))

        def for_plugin(signal: Floats) -> Floats:
            return np.array(resample(signal, rate, declaration.sample_rate), np.float32)

        # It gets copies, so that changing them in place harms nothing.
        own_setup = replace(
            setup.of_channels(range(len(audio))),
            sample_rate=declaration.sample_rate,
            talker=setup.talker.copy(),
        )
        own_audio = for_plugin(audio)
        arguments: list[Any] = [own_audio, own_setup]
        if declaration.oracle:
            truth: dict[str, Any] = {
                need: getattr(oracle, need, None) for need in declaration.oracle
            }
            if any(value is None for value in truth.values()):
                raise UserError(f"'{declaration.name}' is an oracle: it needs simulated audio.")
            arguments.append(
                Oracle(
                    **{k: v.copy() if k == "delays" else for_plugin(v) for k, v in truth.items()}
                )
            )
        samples = own_audio.shape[1]
        output = self.build()(*arguments)

        if declaration.output == "features":
            return checked_features(output)
        waveform = resample(checked_waveform(output, samples), declaration.sample_rate, rate)
        return with_length(waveform, audio.shape[1])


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
    with np.errstate(over="ignore"):
        floats = array.astype(np.float32)
    if not np.isfinite(floats).all():
        raise ContractError(
            "it returned NaN or infinite values. Guard divisions and inverses against silence."
        )
    return floats
