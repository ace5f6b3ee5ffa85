"""Which front-ends there are."""

from dataclasses import dataclass, field
from typing import Any

from arraybench.declaration import description_of
from arraybench.errors import UserError
from arraybench.frontends.plugins import parameters
from arraybench.frontends.plugins.registry import FRONTENDS, LOCALIZERS, RECOGNIZERS, Registry
from arraybench.frontends.plugins.specs import Spec
lazy from arraybench.bench.adapters.loading import describe
lazy from arraybench.bench.workers.messages import PluginError
lazy from arraybench.bench.workers.pool import Pool

_TIMEOUT = 6.0


@dataclass(frozen=True)
class Listed:
    """A front-end's name, what it does or why it is broken, and its parameters' defaults."""

    name: str
    description: str
    parameters: dict[str, Any] = field(default_factory=dict)


def list_frontends() -> list[Listed]:
    """The built-in and the installed front-ends. A broken one is listed as broken."""
    installed = map(_installed, sorted(FRONTENDS.installed()))
    return [*_built_in(FRONTENDS), *installed]


def list_localizers() -> list[Listed]:
    """The built-in localizers, the default first, and the names of the installed ones."""
    return _named(LOCALIZERS)


def list_recognizers() -> list[Listed]:
    """The HMM's two modes, the pretrained recognizers, and the names of the installed ones."""
    fixed = Listed("fixed", "The AURORA HMM, trained once on every single channel. The default.")
    retrained = Listed("retrained", "The AURORA HMM, trained on each front-end's own output.")
    return [fixed, retrained, *_named(RECOGNIZERS)]


def _named(registry: Registry) -> list[Listed]:
    installed = sorted(registry.installed().items())
    return [*_built_in(registry), *(Listed(name, point.value) for name, point in installed)]


def _built_in(registry: Registry) -> list[Listed]:
    targets = registry.built_in.items()
    return [Listed(name, description_of(t), parameters.defaults(t)) for name, t in targets]


def _installed(name: str) -> Listed:
    """Imported in a worker, since it may print, crash or hang."""
    try:
        with Pool(1, _TIMEOUT) as pool:
            record = describe(Spec(name), pool).record
    except PluginError as error:
        return Listed(name, f"Broken: {str(error).splitlines()[-1]}")
    except UserError as error:
        return Listed(name, str(error))
    return Listed(name, record.description, record.parameters)
