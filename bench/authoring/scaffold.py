"""A working plugin to start from."""

import keyword
import re
import sys
from importlib import metadata
from pathlib import Path
from string import Template

from arraybench.errors import UserError
from arraybench.files import read_text, write_text
from arraybench.frontends.plugins.registry import FRONTENDS, RECOGNIZERS, Registry
from arraybench.frontends.plugins.specs import Spec

_TEMPLATES = Path(__file__).parent / "templates"


def new_frontend(
    name: str, *, package: bool = False, streaming: bool = False, folder: str | Path = "."
) -> Path:
    """Write NAME.py, or the installable package NAME with a test. Nothing is overwritten."""
    return _write(name, "streaming" if streaming else "plugin", FRONTENDS, package, folder)


def new_recognizer(name: str, *, package: bool = False, folder: str | Path = ".") -> Path:
    """Write a recognizer as NAME.py, or as the installable package NAME."""
    return _write(name, "recognizer", RECOGNIZERS, package, folder)


def _write(name: str, plugin: str, registry: Registry, package: bool, folder: str | Path) -> Path:
    name = name.removesuffix(".py")
    module = name.lower().replace("-", "_")
    if not re.fullmatch(r"[A-Za-z]([\w-]{0,58}[A-Za-z0-9])?", name, re.ASCII):
        raise UserError(f"'{name}' cannot name a file. Use letters, digits and hyphens.")
    if registry.is_built_in(Spec(name)) or keyword.iskeyword(module) or _is_taken(module):
        raise UserError(
            f"The name '{name}' is taken by a {registry.noun} or a module. Choose another."
        )
    top = Path(folder, name if package else f"{name}.py")
    if top.exists():
        raise UserError(f"{top} exists already. Choose another name, or move it away.")

    files = {plugin: top}
    if package:
        files = {
            plugin: top / "src" / module / "__init__.py",
            "pyproject": top / "pyproject.toml",
        }
    if package and registry is FRONTENDS:
        files["test"] = top / "tests" / f"test_{module}.py"
    target = {"plugin": "enhance", "streaming": "Stream", "recognizer": "Recognizer"}[plugin]
    values = {"name": name, "module": module, "group": registry.decorator, "target": target}
    for template, path in files.items():
        text = Template(read_text(_TEMPLATES / f"{template}.txt"))
        write_text(path, text.substitute(values))
    return top


def _is_taken(module: str) -> bool:
    """A file of such a name would hide a library from the plugins beside it."""
    return module in sys.stdlib_module_names or module in metadata.packages_distributions()
