"""Front-ends and localizers: the plugin contract, and the built-in ones."""

from arraybench.frontends.contract import Localization, Oracle, Setup, frontend, localizer

__all__ = ["Localization", "Oracle", "Setup", "frontend", "localizer"]
