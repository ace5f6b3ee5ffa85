"""The Python API, as a notebook uses it."""

import numpy as np
import pytest

from arraybench import bench
from arraybench.errors import UserError
from arraybench.frontends import frontend


def test_a_function_and_a_class_from_a_cell_run_compare_and_draw(here):
    channel = 2

    @frontend("<third>")
    def third(audio, setup):
        return audio[channel]

    @frontend("mean")
    class Mean:
        def __call__(self, audio, setup):
            return np.mean(audio, axis=0)

    outcome = bench.run([third, Mean], size="quick", report=False)
    mono, first, second = outcome.entries
    assert first.hypotheses == mono.hypotheses[2:3]
    assert len(repr(outcome)) + len(repr(first)) < 300
    assert "<td" in outcome._repr_html_()
    assert "&lt;third&gt;" in outcome._repr_html_()

    record, pair = outcome.records()[2], bench.compare(mono, second)
    assert pair.gain_db
    assert pair.record().items() <= record.items()
    assert pair.record() == bench.compare(outcome.file(mono), record["file"]).record()
    bench.report([mono, record["file"]], "mine.html")
    page = (here / "mine.html").read_text()
    assert "It cannot be rerun" in page
    assert ">mean<" in page
    assert "third" not in page


def test_an_undecorated_function_is_refused_and_editors_see_the_functions():
    with pytest.raises(UserError, match="Put @frontend"):
        bench.run(lambda audio, setup: audio[0])
    assert {"run", "compare", "report"} <= set(dir(bench))
