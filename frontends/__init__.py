"""Front-ends and localizers: the plugin contract, and the built-in ones."""

from arraybench.frontends.contract import Lesson, Localization, Oracle, Setup, frontend, localizer

__all__ = ["Lesson", "Localization", "Oracle", "Setup", "frontend", "localizer"]
