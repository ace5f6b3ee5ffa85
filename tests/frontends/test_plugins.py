from pathlib import Path

import numpy as np
import pytest

from arraybench.errors import ContractError, UserError
from arraybench.frontends import Oracle, frontend
from arraybench.frontends.plugins.parameters import resolve
from arraybench.frontends.plugins.plugin import Plugin
from arraybench.frontends.plugins.specs import Spec, parse_specs


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("das", Spec("das")),
        (" das[ b = 2 , a=x y ] ", Spec("das", None, (("a", "x y"), ("b", "2")))),
        ("das[a=1,2;b=]", Spec("das", None, (("a", "1,2"), ("b", "")))),
        ("my [new] files/a.py", Spec(None, Path("my [new] files/a.py"))),
        (r"C:\work\a.py:best[n=1]", Spec("best", Path(r"C:\work\a.py"), (("n", "1"),))),
    ],
)
def test_names(text, spec):
    assert parse_specs(text) == [spec]
    assert parse_specs(str(spec)) == [spec]


def test_a_sweep_gives_every_combination():
    names = map(str, parse_specs("f[a=1|2,b=x|y]"))
    assert list(names) == ["f[a=1,b=x]", "f[a=1,b=y]", "f[a=2,b=x]", "f[a=2,b=y]"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dass", "Did you mean 'das'"),
        ("das[", "Cannot read"),
        ("das[floor]", "key=value"),
        ("das[floor=1]", "It has none"),
        ("das-postfilter[flor=1]", "Did you mean 'floor'"),
        ("das-postfilter[floor=2]", "less than or equal to 1"),
        ("das-postfilter[floor=nan]", "floor=nan is not valid"),
        ("das-postfilter[coherence=x]", "'theoretical', 'estimated' or 'none'"),
        ("absent.py", "no Python file absent.py"),
    ],
)
def test_mistakes_in_names_are_explained(text, message):
    with pytest.raises(UserError, match=message):
        Plugin.load(*parse_specs(text))


def test_parameters_take_their_annotated_or_implied_types():
    def target(
        *,
        gain=1,
        taps: "int" = 2,  # noqa: UP037 - users may still quote theirs
        on=True,
        rows: tuple[int, ...] = (),
        cap: float | None = 1,
    ):
        pass

    given = {"gain": "0.5", "taps": "3", "on": "False", "rows": "1 2", "cap": "none"}
    wanted = {"gain": 0.5, "taps": 3, "on": False, "rows": (1, 2), "cap": None}
    assert resolve("f", target, given.items()) == wanted


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (None, "returned NoneType"),
        (np.zeros(100, np.int16), "array of int16"),
        (np.zeros((1, 100)), r"shape \(1, 100\), not \(100,\)"),
        (np.zeros(99), "input's length"),
        (np.full(100, np.nan), "NaN"),
    ],
)
def test_output_against_the_contract_is_explained(setup, output, message):
    plugin = Plugin(frontend("f")(lambda audio, setup: output), {})
    with pytest.raises(ContractError, match=message):
        plugin(np.zeros((4, 100), np.float32), setup)


def test_a_plugin_gets_copies_and_nothing_is_clipped(setup):
    @frontend("f")
    def careless(audio, setup):
        audio *= 50
        setup.positions[:] = setup.talker[:] = 0
        return audio[0]

    audio = np.full((4, 100), 0.1, np.float32)
    assert Plugin(careless, {})(audio, setup).max() == pytest.approx(5)
    assert audio.max() == pytest.approx(0.1)
    assert setup.positions.any()
    assert setup.talker.any()


def test_a_class_is_built_once_and_hears_its_own_rate(setup):
    heard = []

    @frontend("f", sample_rate=16000)
    class Model:
        def __init__(self, *, gain=1.0):
            heard.append("built")
            self.gain = gain

        def __call__(self, audio, setup):
            heard.append((setup.sample_rate, audio.shape))
            return self.gain * audio[0]

    plugin, tone = Plugin(Model, {"gain": 2.0}), np.sin(np.arange(1001, dtype=np.float32) / 3)
    outputs = [plugin(np.tile(tone, (4, 1)), setup) for _ in range(2)]
    assert heard == ["built", (16000, (4, 2002)), (16000, (4, 2002))]
    np.testing.assert_allclose(outputs[0][200:-200], 2 * tone[200:-200], atol=1e-3)


def test_an_oracle_gets_only_what_it_declared(setup):
    @frontend("f", oracle=["noise"])
    def bound(audio, setup, oracle):
        assert oracle.speech is oracle.delays is None
        return (audio - oracle.noise)[0]

    ones = np.ones((4, 10), np.float32)
    assert (Plugin(bound, {})(3 * ones, setup, Oracle(np.zeros(4), 2 * ones, ones)) == 2).all()
