import subprocess
import sys

KERNEL = "from arraybench.kernels import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def test_an_edit_to_a_called_kernel_reaches_its_compiled_caller(tmp_path):
    (tmp_path / "outer.py").write_text(KERNEL.format("from inner import inner", "outer", "inner()"))
    for value in 1, 22:
        (tmp_path / "inner.py").write_text(KERNEL.format("", "inner", value))
        command = [sys.executable, "-c", "from outer import outer; print(outer())"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == value
