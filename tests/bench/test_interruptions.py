"""Kills, Ctrl-C, a full disk and damaged files cost time, and nothing else."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from arraybench import bench

ONE_MICROPHONE = "car[array.layout=line:1:0.1]"  # Each test trains anew, so keep that small.
RUN = "run", "das", "--environment", ONE_MICROPHONE, "--size", "quick", "--no-report", "--json"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it takes POSIX signals and limits")


def counts(output):
    return [{**row, "file": None} for row in json.loads(output)]


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.02)


@pytest.fixture
def wanted(cli, here, monkeypatch):
    """The counts of an undisturbed run. The test's own runs then start from an empty cache."""
    undisturbed = counts(cli(*RUN, "--jobs", 2, "--out", "undisturbed", status=0).out)
    monkeypatch.setenv("ARRAYBENCH_CACHE", str(here / "cache"))
    return undisturbed


def test_a_kill_a_damaged_cache_and_two_runs_at_once_leave_the_counts_alone(
    wanted, cli, program, here
):
    with subprocess.Popen([*program, *RUN]) as killed:
        wait_for(lambda: len(list(here.glob("cache/*/*.bin"))) >= 4, killed)
        killed.kill()
    assert counts(cli(*RUN, "--jobs", 1).out) == wanted

    for index, path in enumerate(here.glob("cache/*/*.bin")):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content if index % 2 else content[: index * 3])
    twins = [subprocess.Popen([*program, *RUN], stdout=subprocess.PIPE) for _ in range(2)]
    assert [counts(twin.communicate()[0]) for twin in twins] == [wanted, wanted]


@posix_only
def test_a_run_does_without_a_cache_that_has_no_room(wanted, program, here):
    import resource

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    ended = subprocess.run([*program, *RUN], stdout=subprocess.PIPE, preexec_fn=fill_the_disk)
    assert counts(ended.stdout) == wanted
    assert not list(here.rglob("*.part*"))
    assert [verdict.fault for verdict in bench.verify("runs")] == [None, None]


@posix_only
def test_ctrl_c_ends_the_run_and_its_workers_and_keeps_the_finished_entries(program, plugin, here):
    slow = plugin("slow", "open('started', 'w').close(); time.sleep(999)")
    with subprocess.Popen(
        [*program, *RUN, slow],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_for((here / "started").exists, run)
        workers = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=30)[1]
    assert run.returncode == 130
    assert workers
    assert not any(worker.is_running() for worker in workers)
    assert [verdict.fault for verdict in bench.verify("runs")] == [None, None]
