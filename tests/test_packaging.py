import shutil
import subprocess
import sys
import zipfile

FOLDERS = {
    "src/arraybench": "arraybench",
    **{name: f"arraybench/{name}" for name in ("bench", "corpora", "frontends", "recognizer")},
}


def test_the_wheel_holds_the_whole_tree(root, tmp_path):
    """A subpackage that pyproject.toml does not list would drop out of the wheel silently."""
    wanted = set()
    for folder, package in FOLDERS.items():
        skipped = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(root / folder, tmp_path / folder, symlinks=True, ignore=skipped)
        files = (path for path in (tmp_path / folder).rglob("*") if path.is_file())
        wanted |= {f"{package}/{path.relative_to(tmp_path / folder).as_posix()}" for path in files}
    for name in "pyproject.toml", "README.md", "LICENSE", "NOTICE":
        shutil.copy(root / name, tmp_path)

    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as packed:
        assert {name for name in packed.namelist() if ".dist-info/" not in name} == wanted
        assert any(name.endswith("/licenses/NOTICE") for name in packed.namelist())
