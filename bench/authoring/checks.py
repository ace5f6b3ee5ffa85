"""Quick checks of a front-end against the contract. Each failure says how to mend it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from arraybench.bench.adapters.frontend import Frontend, Input, Output
from arraybench.bench.adapters.loading import Name, describe, enhance_all, fit, parse_frontends
from arraybench.bench.adapters.look_ahead import delay
from arraybench.bench.adapters.probe_signals import probe_scene
from arraybench.bench.adapters.probes import measure_behaviour
from arraybench.bench.results.entry import DEFAULT_FEATURES
from arraybench.bench.tracks.track import Track
from arraybench.bench.workers.messages import PluginError, Task
from arraybench.bench.workers.pool import Pool
from arraybench.errors import UserError
from arraybench.frontends import Lesson, Oracle, Setup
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

    @property
    def voids_the_score(self) -> bool:
        """Whether a rerun would give another result."""
        return not self.passed and self.check in {"Loading", "Determinism", "Utterance order"}


def check(frontend: Name, *, rate: int = 8000, timeout: float = 20) -> list[Finding]:
    """Try a front-end on a few seconds of made-up audio, in processes of its own."""
    spec, *others = parse_frontends([frontend])
    if others:
        raise UserError("Check one front-end at a time.")
    rate = Track.of(rate=rate).rate
    with Pool(1, timeout) as pool:
        try:
            described = describe(spec, pool)
        except PluginError as error:
            return [Finding("Loading", False, f"It failed {error}")]
        if described.record.source.kind == "folder":
            raise UserError("A folder has no code to check. `arraybench run` checks its files.")
        return list(_Checker(described, rate, pool).findings())


def _made_up_lessons(setup: Setup) -> Iterator[Lesson]:
    """Their state moves on every 50 ms."""
    for audio, truth in (probe_scene(setup, voice) for voice in range(2)):
        speech, frames = np.asarray(truth.speech), audio.shape[1] * 100 // setup.sample_rate - 6
        yield Lesson(speech, audio - speech, ("zero", "one"), np.arange(frames) // 5)


class _Checker:
    def __init__(self, frontend: Frontend, rate: int, pool: Pool) -> None:
        self._frontend, self._pool = frontend, pool
        claimed = frontend.declaration.microphones
        counts = (*_USUAL_COUNTS, min(claimed), max(claimed))
        self._counts = [count for count in dict.fromkeys(counts) if count in claimed]
        self._setup = _line(self._counts[0], rate)
        self._speech = Input("'digits'", *probe_scene(self._setup))

    def findings(self) -> Iterator[Finding]:
        try:
            if self._frontend.record.learns:
                task = self._frontend.task(fit, list(_made_up_lessons(self._setup)), self._setup)
                self._frontend = replace(self._frontend, fitted=self._run(task, "fitting"))
            (self._first,) = self._outputs(self._speech, process="first")
        except PluginError as error:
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
        if self._frontend.declaration.output == "waveform":
            yield _finding("Delay", self._delay, "")
        yield _finding("Speed", self._speed, "")
        if repeatable.passed and self._frontend.can_be_probed:
            yield _finding("Look-ahead", self._look_ahead, "")

    def _outputs(
        self, *inputs: Input, setup: Setup | None = None, process: str = ""
    ) -> list[Output]:
        task = self._frontend.task(enhance_all, inputs, setup or self._setup)
        return self._run(task, process)

    def _run[Result](self, task: Task[Result], process: str = "") -> Result:
        """Each name of a process gets a new one."""
        (result,) = self._pool.map([replace(task, plugin=process or str(self._frontend.spec))])
        return result

    def _is_as_first(self, output: Output) -> bool:
        first, again = self._first.signals[0], output.signals[0]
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
        if not self._is_as_first(self._outputs(other, self._speech, process="order")[1]):
            raise _FailedError(
                "The output depends on the utterances before. Start filters, estimates and random "
                "generators anew in every call, and keep only what never changes."
            )
        return ""

    def _sizes(self) -> str:
        for count in self._counts[1:]:
            setup = _line(count, self._setup.sample_rate)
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
        milliseconds = (
            1000 * delay(self._first.signals[0], self._speech.audio[0]) / self._setup.sample_rate
        )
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
        kind = self._frontend.record.features
        counted = None if kind == DEFAULT_FEATURES else kind
        behaviour = self._run(self._frontend.task(measure_behaviour, self._setup, None, counted))
        if behaviour.look_ahead_ms is None:
            return "the whole utterance, as far as can be told, so not real-time"
        if not behaviour.block_ms:
            return f"{behaviour.look_ahead_ms} ms"
        return (
            f"{behaviour.look_ahead_ms} ms, proved by streaming. 99 % of its "
            f"{behaviour.block_ms:g} ms blocks take at most {behaviour.block_time_ms:g} ms"
        )


class _FailedError(Exception):
    """A check's verdict, with the remedy."""


def _finding(name: str, measure: Callable[[], str], remedy: str) -> Finding:
    try:
        return Finding(name, True, measure())
    except _FailedError as error:
        return Finding(name, False, str(error))
    except PluginError as error:
        return Finding(name, False, f"It failed {error}\n{remedy}".rstrip())


def _line(microphones: int, rate: int) -> Setup:
    positions = parse_layout(f"line:{microphones}:0.04")
    talker = np.array([0.4, 0, -0.25])
    aims = np.tile(talker / np.linalg.norm(talker), (microphones, 1))
    return Setup(rate, positions, aims, talker)
