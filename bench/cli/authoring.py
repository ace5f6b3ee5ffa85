"""The commands for those who write a front-end."""

from typing import Annotated

import typer
from typer import Argument, Option

from arraybench import bench
from arraybench.bench.cli import options

commands = typer.Typer()


@commands.command()
def new(
    name: str,
    package: Annotated[
        bool, Option("--package", help="An installable package, with a test.")
    ] = False,
) -> None:
    """Write a working front-end to start from."""
    path = bench.new_frontend(name, package=package)
    print(f"Wrote {path}. Edit it, then:")
    if package:
        print(f"  pip install -e ./{path}")
    print(f"  arraybench check {path}\n  arraybench run {path}")


@commands.command()
def check(
    frontend: Annotated[str, Argument(help="NAME, FILE.py, FILE.py:NAME or PROGRAM.toml.")],
    timeout: options.Timeout = 20,
) -> None:
    """Check a front-end against the contract, and measure its speed and look-ahead."""
    findings = bench.check(frontend, timeout=timeout)
    for finding in findings:
        detail = finding.detail.replace("\n", "\n        ")
        verdict = "ok    " if finding.passed else "FAILED"
        print(f"{verdict}  {finding.check}" + (f": {detail}" if detail else ""))
    if not all(finding.passed for finding in findings):
        raise typer.Exit(1)
