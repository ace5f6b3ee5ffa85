"""A real scheduler and real worker processes, on loopback."""

import json
import subprocess
import sys
import time

import pytest

from arraybench import bench
from arraybench.bench.workers.cluster import _bundle

pytest.importorskip("distributed", reason="clusters need the extra `cluster`")


@pytest.fixture
def cluster(tmp_path):
    def start(role, *arguments):
        options = "--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", tmp_path / "address"
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options, *arguments]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    scheduler = start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
    workers = [
        start("worker", "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0")
        for _ in range(2)
    ]
    try:
        while not (tmp_path / "address").exists() or not (tmp_path / "address").read_text():
            assert scheduler.poll() is None
            time.sleep(0.1)
        yield json.loads((tmp_path / "address").read_text())["address"], workers
    finally:
        for process in [*workers, scheduler]:
            process.kill()
            process.wait()


def test_counts_equal_the_local_ones_even_when_a_worker_is_killed(cluster, plugin, here):
    address, workers = cluster
    (here / "helper.py").write_text("CHANNEL = 2")
    file = plugin("mine", "return gain * audio[helper.CHANNEL]", top="import helper")
    local = bench.run(f"{file}[gain=1|0.5]", size="quick", report=False)

    def disrupt(stage, done, total):
        # From here on, only the copies that travel with the tasks are left.
        for name in file, "helper.py":
            (here / name).unlink(missing_ok=True)
        if done == 1:
            workers[0].kill()

    remote = bench.run(
        f"{file}[gain=1|0.5]", size="quick", report=False, scheduler=address, progress=disrupt
    )
    assert workers[0].wait(5) != 0
    assert not remote.failures
    assert [entry.hypotheses for entry in remote.entries] == [e.hypotheses for e in local.entries]


def test_a_plugin_on_a_shared_disk_runs_where_its_data_files_are(here):
    (here / "a.py").write_text("")
    assert _bundle(here / "a.py", [here / "a.py"]).locate() == here / "a.py"
