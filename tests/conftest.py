import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from arraybench.bench.cli.main import main
from arraybench.frontends import Setup
from arraybench.layouts import parse_layout

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
hypothesis.settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("ARRAYBENCH_SHARED", ROOT.parent / "shared"))


def pytest_configure(config):
    """Each of several test processes keeps to its share of the cores, or all would fight."""
    if (worker := getattr(config, "workerinput", None)) and hasattr(os, "sched_setaffinity"):
        cores, number = sorted(os.sched_getaffinity(0)), int(worker["workerid"].removeprefix("gw"))
        os.sched_setaffinity(0, cores[number :: worker["workercount"]] or cores)
        threadpool_limits(1)


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory, worker_id):
    """Tests share one cache, and never touch the user's."""
    with pytest.MonkeyPatch.context() as patch:
        own = tmp_path_factory.getbasetemp()
        common = own if worker_id == "master" else own.parent
        patch.setenv("ARRAYBENCH_CACHE", str(common / "cache"))
        patch.setenv("ARRAYBENCH_DATA", str(tmp_path_factory.mktemp("data")))
        patch.delenv("ARRAYBENCH_CACHE_GB", raising=False)
        yield


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """Real data and other programs' outputs. Where the folder exists, a missing file fails."""
    if not SHARED.is_dir():
        pytest.skip(f"the reference outputs and data sets are not at {SHARED}")
    return SHARED


@pytest.fixture
def shared_data(shared, monkeypatch):
    monkeypatch.setenv("ARRAYBENCH_DATA", str(shared / "data"))
    return shared / "data"


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder, with a space in its name."""
    folder = tmp_path / "my work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def setup():
    """Four microphones 4 cm apart, and a talker 20 degrees off broadside."""
    positions = parse_layout("line:4:0.04")
    return Setup(8000, positions, np.tile([1.0, 0, 0], (4, 1)), np.array([0.47, 0.171, 0]))


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refuses(self, *phrases):
        """A user's mistake: status 2, and one message with these phrases."""
        assert self.status == 2, self
        assert "Traceback" not in self.err
        assert all(phrase in self.err for phrase in phrases), self.err


@pytest.fixture
def cli(here, capfd):
    """Runs the command line in this process, in `here`."""

    def run(*arguments, status=None):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        outcome = Outcome(stop.value.code or 0, *capfd.readouterr())
        assert status in {None, outcome.status}, outcome
        return outcome

    return run


@pytest.fixture(scope="session")
def program():
    """The command line, for a process of its own."""
    return [sys.executable, "-c", "from arraybench.bench.cli.main import main; main()"]
