import subprocess
import sys

KERNEL = "from arraybench.kernels import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def test_an_edit_to_a_called_kernel_reaches_its_compiled_caller(tmp_path):
    (tmp_path / "outer.py").write_text(KERNEL.format("from inner import inner", "outer", "inner()"))
    for value in 1, 22:
        (tmp_path / "inner.py").write_text(KERNEL.format("", "inner", value))
        command = [sys.executable, "-c", "from outer import outer; print(outer())"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == value


def test_damaged_files_and_a_full_disk_cost_only_the_compiling(tmp_path):
    (tmp_path / "a.py").write_text(
        "from arraybench.kernels import kernel\n@kernel\ndef twice(x):\n    return 2 * x"
    )

    def twice(before=""):
        script = f"{before}\nimport a; print(a.twice(21))"
        return int(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path))

    if sys.platform != "win32":
        assert twice("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (99, 99))") == 42
    assert twice() == 42
    for pattern, kept in ("*.nbc", 50), ("*.nbi", 0):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(file.read_bytes()[:kept])
        assert twice() == 42
        assert file.stat().st_size > 50


def test_kernels_run_as_plain_python_for_a_debugger(tmp_path, monkeypatch):
    (tmp_path / "inner.py").write_text(KERNEL.format("", "inner", 7))
    (tmp_path / "outer.py").write_text(KERNEL.format("from inner import inner", "outer", "inner()"))
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    command = [sys.executable, "-c", "from outer import outer; print(outer())"]
    assert int(subprocess.check_output(command, cwd=tmp_path)) == 7
