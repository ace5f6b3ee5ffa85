"""Finding a plugin's function or class: built in, installed, or in a file."""

import importlib
import importlib.util
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, cast

lazy import cloudpickle

from arraybench.declaration import DECLARATION
from arraybench.errors import UserError, listing, suggestion, unknown
from arraybench.frontends.plugins import parameters
from arraybench.frontends.plugins.specs import Spec, parse_specs

NOMINAL = "nominal"
"""In the place of a localizer: steer at the talker's nominal position."""

Target = Callable[..., Any]


@dataclass(frozen=True)
class Registry:
    """One kind of plugin."""

    noun: str
    decorator: str
    outputs: tuple[str, ...]
    modules: tuple[str, ...]
    """Those of the built-in ones."""

    @cached_property
    def built_in(self) -> dict[str, Target]:
        modules = map(importlib.import_module, self.modules)
        return {
            name: target for module in modules for name, target in self._declared(module).items()
        }

    def installed(self) -> dict[str, EntryPoint]:
        """Other packages' plugins, not yet imported. They cannot take a built-in's name."""
        points = entry_points(group=f"arraybench.{self.decorator}s")
        return {point.name: point for point in points if not self.is_built_in(Spec(point.name))}

    def is_built_in(self, spec: Spec) -> bool:
        return not (spec.path or spec.pickled) and (spec.name or "").lower() in self.built_in

    def is_self_contained(self, spec: Spec) -> bool:
        """Whether a plugin runs our code and weights alone, so is safe to import and to cache."""
        if not self.is_built_in(spec):
            return False
        target = self.built_in[(spec.name or "").lower()]
        for key, text in spec.parameters:  # One that names a file or a plugin may bring anything.
            kinds = parameters.annotated_with(target, key)
            registry = next((kind for kind in kinds if isinstance(kind, Registry)), None)
            named = parse_specs(text) if registry and text != NOMINAL else []
            if Path in kinds or (registry and not all(map(registry.is_self_contained, named))):
                return False
        return True

    def spec_of(self, target: Target) -> Spec:
        """Of a decorated function or class. It travels as a pickle, with its import path."""
        if not hasattr(target, DECLARATION):
            raise UserError(f'{target!r} is no {self.noun}. Put @{self.decorator}("NAME") on it.')
        name = getattr(target, DECLARATION).name
        if self.built_in.get(name) is target:
            return Spec(name)
        try:
            return Spec(name, pickled=pickle.dumps((sys.path, cloudpickle.dumps(target))))
        except (pickle.PicklingError, TypeError) as error:
            raise UserError(f"'{name}' cannot be sent to a worker: {error}.") from error

    def find(self, spec: Spec) -> Target:
        """Import a plugin. That runs its module, which may raise anything."""
        if spec.pickled:
            folders, content = pickle.loads(spec.pickled)
            sys.path += folders
            return cast(Target, pickle.loads(content))
        if spec.path is not None:
            return self._pick(spec, _import_file(spec.path))
        name = spec.name or ""
        if name.lower() in self.built_in:
            return self.built_in[name.lower()]
        installed = self.installed()
        if name not in installed:
            raise unknown(self.noun, name, [*self.built_in, *installed])
        loaded: Target = installed[name].load()
        if isinstance(loaded, ModuleType):
            return self._pick(spec, loaded)
        if not hasattr(loaded, DECLARATION):
            raise TypeError(f'{installed[name].value} lacks its @{self.decorator}("{name}")')
        return loaded

    def _declared(self, module: ModuleType) -> dict[str, Target]:
        """A module's own plugins. Those that it imports count only if it has none."""
        declared = (value for value in vars(module).values() if DECLARATION in dir(value))
        targets = [t for t in declared if getattr(t, DECLARATION).output in self.outputs]
        own = [target for target in targets if target.__module__ == module.__name__]
        return {getattr(target, DECLARATION).name: target for target in own or targets}

    def _pick(self, spec: Spec, module: ModuleType) -> Target:
        source, targets = spec.path or spec.name, self._declared(module)
        if not targets:
            raise UserError(f'{source} has no {self.noun}. Put @{self.decorator}("NAME") on one.')
        if spec.name is None and len(targets) > 1:
            raise UserError(f"{source} has several {self.noun}s: {listing(targets)}. Add :NAME.")
        name = spec.name or next(iter(targets))
        if name not in targets:
            raise UserError(f"{source} has no {self.noun} '{name}'. {suggestion(name, targets)}")
        return targets[name]


_METHODS = (
    "mono delay_and_sum steered beamformers weighted_sum separation mcafe tandem oracle_clean"
)
FRONTENDS = Registry(
    "front-end",
    "frontend",
    ("waveform", "features", "channels"),
    tuple(f"arraybench.frontends.methods.{name}" for name in _METHODS.split()),
)
LOCALIZERS = Registry(
    "localizer",
    "localizer",
    ("localization",),
    tuple(f"arraybench.frontends.localization.{n}" for n in ("weighted", "pdas", "classical")),
)
RECOGNIZERS = Registry(
    "recognizer", "recognizer", ("words",), ("arraybench.recognizer.pretrained",)
)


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
