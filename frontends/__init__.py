"""Front-ends: the plugin contract, and the built-in ones."""

from arraybench.frontends.contract import Oracle, Setup, frontend

__all__ = ["Oracle", "Setup", "frontend"]
