"""Finding a front-end's function or class: built in, installed, or in a file."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from arraybench.errors import UserError, listing, suggestion, unknown
from arraybench.frontends.contract import DECLARATION
from arraybench.frontends.specs import Spec

ENTRY_POINT_GROUP = "arraybench.frontends"
MONO = "mono"
"""The baseline. It has no function: the runner decodes each channel alone."""
MONO_DESCRIPTION = "The baseline: each channel is decoded alone, and the errors are pooled."

_BUILT_IN_MODULES = ("delay_and_sum",)

Target = Callable[..., Any]


@cache
def built_in() -> dict[str, Target]:
    """The front-ends that ship with arraybench, by name."""
    modules = (importlib.import_module(f"{__package__}.{name}") for name in _BUILT_IN_MODULES)
    return {name: target for module in modules for name, target in _declared(module).items()}


def installed() -> dict[str, EntryPoint]:
    """Other packages' front-ends, not yet imported. They cannot take a built-in's name."""
    points = entry_points(group=ENTRY_POINT_GROUP)
    return {point.name: point for point in points if point.name not in {MONO, *built_in()}}


def is_built_in(spec: Spec) -> bool:
    """Whether it is our own code, which is safe to import and whose changes can be seen."""
    return spec.path is None and (spec.name or "").lower() in {MONO, *built_in()}


def find(spec: Spec) -> Target:
    """Import a front-end. That runs its module, which may raise anything."""
    if spec.path is not None:
        return _pick(spec, _declared(_import_file(spec.path)))
    name = spec.name or ""
    if name.lower() in built_in():
        return built_in()[name.lower()]
    if name not in installed():
        raise unknown("front-end", name, [MONO, *built_in(), *installed()])
    loaded = installed()[name].load()
    if isinstance(loaded, ModuleType):
        return _pick(spec, _declared(loaded))
    if not hasattr(loaded, DECLARATION):
        raise TypeError(f'{installed()[name].value} lacks its decorator, @frontend("{name}")')
    return loaded  # type: ignore[no-any-return]


def _declared(module: ModuleType) -> dict[str, Target]:
    """A module's own front-ends. Those that it imports count only if it has none."""
    targets = [value for value in vars(module).values() if DECLARATION in dir(value)]
    own = [target for target in targets if target.__module__ == module.__name__]
    return {getattr(target, DECLARATION).name: target for target in own or targets}


def _pick(spec: Spec, targets: dict[str, Target]) -> Target:
    source = spec.path or spec.name
    if not targets:
        raise UserError(f'{source} has no front-end. Put @frontend("NAME") on its function.')
    if spec.name is None and len(targets) > 1:
        raise UserError(f"{source} has several front-ends: {listing(targets)}. Add :NAME to it.")
    name = spec.name or next(iter(targets))
    if name not in targets:
        raise UserError(f"{source} has no front-end '{name}'. {suggestion(name, targets)}")
    return targets[name]


def _import_file(path: Path) -> ModuleType:
    """Import it as Python runs a script: the modules beside it can be imported too."""
    name = f"arraybench_plugin_{path.stem}"
    found = importlib.util.spec_from_file_location(name, path.absolute())
    if not path.is_file() or not found or not found.loader:
        raise UserError(f"There is no Python file {path}.")
    # Bytecode is checked by size and whole seconds, so it would hide a quick edit.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(path.absolute().parent))
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module
