"""Quick checks of a front-end against the contract. Each failure says how to mend it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arraybench.audio import SAMPLE_RATE
from arraybench.bench.running.behaviour import Measure, delay
from arraybench.bench.running.enhancer import Input, Output, Profile
from arraybench.bench.running.loading import fit_enhancer, load_enhancer
from arraybench.bench.running.pool import Pool
from arraybench.bench.running.probe_signals import probe_scene
from arraybench.bench.running.protocol import FrontendError, Watch
from arraybench.bench.running.runner import describe, parse_frontends
from arraybench.errors import UserError
from arraybench.frontends import Lesson, Oracle, Setup
from arraybench.frontends.plugin import Fitted
from arraybench.frontends.registry import MONO
from arraybench.frontends.specs import Spec
from arraybench.layouts import parse_layout

_USUAL_COUNTS = (4, 1, 2, 3, 8)
_SAME = 1e-4
_DELAY_LIMIT_MS = 50


@dataclass(frozen=True)
class Finding:
    """The outcome of one check: what was measured, or what is wrong and how to mend it."""

    check: str
    passed: bool
    detail: str = ""


def check(frontend: str | Path, *, timeout: float = 20) -> list[Finding]:
    """Try a front-end on a few seconds of made-up audio, in processes of its own."""
    spec, *others = parse_frontends([frontend])
    if others or spec == Spec(MONO):
        raise UserError(f"Check one front-end at a time, and one other than '{MONO}'.")
    with Pool(1, timeout) as pool:
        try:
            profile = describe(spec, pool)
        except FrontendError as error:
            return [Finding("Loading", False, f"It failed {error}")]
        if profile.frontend.source.kind == "folder":
            raise UserError("A folder has no code to check. `arraybench run` checks its files.")
        return list(_Checker(profile, pool).findings())


@dataclass(frozen=True, eq=False)
class _Try:
    """Enhance some inputs. A new `plugin` name gets a new process."""

    spec: Spec
    setup: Setup
    inputs: tuple[Input, ...]
    plugin: str
    fitted: Fitted | None

    def run(self, watch: Watch) -> list[Output]:
        return list(
            load_enhancer(self.spec, watch, self.fitted).enhance(self.inputs, self.setup, watch)
        )


@dataclass(frozen=True, eq=False)
class _Fit:
    """Fit on made-up lessons, in which the state moves on every 50 ms."""

    spec: Spec
    setup: Setup
    plugin: str = "fitting"

    def run(self, watch: Watch) -> Fitted:
        lessons = []
        for audio, truth in (probe_scene(self.setup, voice) for voice in range(2)):
            speech, states = np.asarray(truth.speech), np.arange(audio.shape[1] // 80 - 6) // 5
            lessons.append(Lesson(speech, audio - speech, ("zero", "one"), states))
        return fit_enhancer(self.spec, lessons, self.setup, watch)


class _Checker:
    def __init__(self, profile: Profile, pool: Pool) -> None:
        self._profile, self._pool = profile, pool
        claimed = profile.declaration.microphones
        counts = (*_USUAL_COUNTS, min(claimed), max(claimed))
        self._counts = [count for count in dict.fromkeys(counts) if count in claimed]
        self._setup = _line(self._counts[0])
        self._speech = Input("'digits'", *probe_scene(self._setup))
        self._fitted: Fitted | None = None

    def findings(self) -> Iterator[Finding]:
        try:
            if self._profile.frontend.learns:
                (self._fitted,) = self._pool.map([_Fit(self._profile.spec, self._setup)])
            (self._first,) = self._outputs(self._speech, process="first")
        except FrontendError as error:
            yield Finding("Shape and finiteness", False, f"It failed {error}")
            return
        yield Finding("Shape and finiteness", True)
        repeatable = _finding("Determinism", self._determinism, "")
        yield repeatable
        if repeatable.passed:
            yield _finding("Utterance order", self._order, "")
        yield _finding(
            "Array sizes",
            self._sizes,
            "Handle that size, or declare the sizes that work with microphones=[...].",
        )
        yield _finding(
            "Silent and duplicated channels",
            self._hard_inputs,
            "Add a little to the diagonal before inverting a matrix, and to every divisor.",
        )
        if self._profile.declaration.output == "waveform":
            yield _finding("Delay", self._delay, "")
        yield _finding("Speed", self._speed, "")
        if repeatable.passed and self._profile.can_be_probed:
            yield _finding("Look-ahead", self._look_ahead, "")

    def _outputs(
        self, *inputs: Input, setup: Setup | None = None, process: str = ""
    ) -> list[Output]:
        spec = self._profile.spec
        (outputs,) = self._pool.map(
            [_Try(spec, setup or self._setup, inputs, process or str(spec), self._fitted)]
        )
        return outputs

    def _is_as_first(self, output: Output) -> bool:
        first, again = self._first.streams[0], output.streams[0]
        return first.shape == again.shape and np.allclose(
            first, again, 0, _SAME * abs(first).max(initial=0)
        )

    def _determinism(self) -> str:
        if not self._is_as_first(*self._outputs(self._speech)):
            raise _FailedError(
                "The same audio gave another output in another process. Seed the randomness "
                "inside the function, as with np.random.default_rng(0), and turn dropout off."
            )
        return ""

    def _order(self) -> str:
        other = Input("'another voice'", *probe_scene(self._setup, voice=1))
        if not self._is_as_first(self._outputs(other, self._speech)[1]):
            raise _FailedError(
                "The output depends on the utterances before. Start filters, estimates and random "
                "generators anew in every call, and keep only what never changes."
            )
        return ""

    def _sizes(self) -> str:
        for count in self._counts[1:]:
            setup = _line(count)
            self._outputs(Input(f"'{count} microphones'", *probe_scene(setup)), setup=setup)
        return ", ".join(map(str, sorted(self._counts))) + " microphones"

    def _hard_inputs(self) -> str:
        audio = self._speech.audio
        one_silent, twice = audio.copy(), audio.copy()
        one_silent[-1], twice[-1] = 0, audio[0]
        hard = {
            "a silent channel": one_silent,
            "two identical channels": twice,
            "silence": 0 * audio,
        }
        delays = self._setup.nominal_delays
        self._outputs(*(Input(f"'{n}'", a, Oracle(delays, a / 2, a / 2)) for n, a in hard.items()))
        return ""

    def _delay(self) -> str:
        milliseconds = 1000 * delay(self._first.streams[0], self._speech.audio[0]) / SAMPLE_RATE
        if abs(milliseconds) > _DELAY_LIMIT_MS:
            raise _FailedError(
                f"The output lags by {milliseconds:.0f} ms, which can cut off speech. Drop your "
                "filters' delay from its start, and pad its end."
            )
        return f"{milliseconds:.1f} ms"

    def _speed(self) -> str:
        speeds = [output.speed or 0 for output in self._outputs(*[self._speech] * 3)]
        return f"{np.median(speeds):,.1f} times real time, on one core"

    def _look_ahead(self) -> str:
        (behaviour,) = self._pool.map([Measure(self._profile.spec, self._setup, self._fitted)])
        milliseconds = behaviour.look_ahead_ms
        return (
            "a second or more, so not real-time" if milliseconds is None else f"{milliseconds} ms"
        )


class _FailedError(Exception):
    """A check's verdict, with the remedy."""


def _finding(name: str, measure: Callable[[], str], remedy: str) -> Finding:
    try:
        return Finding(name, True, measure())
    except _FailedError as error:
        return Finding(name, False, str(error))
    except FrontendError as error:
        return Finding(name, False, f"It failed {error}\n{remedy}".rstrip())


def _line(microphones: int) -> Setup:
    positions = parse_layout(f"line:{microphones}:0.04")
    talker = np.array([0.4, 0, -0.25])
    aims = np.tile(talker / np.linalg.norm(talker), (microphones, 1))
    return Setup(SAMPLE_RATE, positions, aims, talker)
