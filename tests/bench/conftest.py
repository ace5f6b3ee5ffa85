import textwrap

import pytest


@pytest.fixture
def plugin(here):
    """Writes a plugin file whose front-end has the given body."""

    def write(name, body, declared="", top=""):
        (here / f"{name}.py").write_text(
            "import os, sys, time\nimport numpy as np\nfrom arraybench.frontends import frontend\n"
            f"{top}\n@frontend({name!r}, {declared})\ndef enhance(audio, setup, *, gain=1.0):\n"
            + textwrap.indent(body, "    ")
        )
        return f"{name}.py"

    return write


@pytest.fixture
def quick(cli):
    """Runs the smallest benchmark, and gives each front-end's row."""

    def run(*arguments):
        rows = cli("run", *arguments, "--size", "quick", "--json", "--no-report", status=0).json
        return {row.pop("frontend"): row for row in rows}

    return run
