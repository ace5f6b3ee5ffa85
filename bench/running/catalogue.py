"""Which front-ends there are."""

from dataclasses import dataclass, field
from typing import Any

from arraybench.errors import UserError
from arraybench.frontends import parameters
from arraybench.frontends.contract import description_of
from arraybench.frontends.registry import MONO, MONO_DESCRIPTION, built_in, installed
from arraybench.frontends.specs import Spec

_TIMEOUT = 6.0


@dataclass(frozen=True)
class Listed:
    """A front-end's name, what it does or why it is broken, and its parameters' defaults."""

    name: str
    description: str
    parameters: dict[str, Any] = field(default_factory=dict)


def list_frontends() -> list[Listed]:
    """The built-in and the installed front-ends. A broken one is listed as broken."""
    return [
        Listed(MONO, MONO_DESCRIPTION),
        *(Listed(n, description_of(t), parameters.defaults(t)) for n, t in built_in().items()),
        *map(_installed, sorted(installed())),
    ]


def _installed(name: str) -> Listed:
    """Imported in a worker, since it may print, crash or hang."""
    from arraybench.bench.running.pool import Pool
    from arraybench.bench.running.protocol import FrontendError
    from arraybench.bench.running.tasks import Describe

    try:
        with Pool(1, _TIMEOUT) as pool:
            (profile,) = pool.map([Describe(Spec(name))])
    except FrontendError as error:
        return Listed(name, f"Broken: {str(error).splitlines()[-1]}")
    except UserError as error:
        return Listed(name, str(error))
    return Listed(name, profile.frontend.description, profile.frontend.parameters)
