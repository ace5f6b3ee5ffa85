"""The commands for those who write a front-end."""

from typing import Annotated

import typer
from typer import Argument, Option

from arraybench import bench
from arraybench.bench.cli import options
from arraybench.errors import UserError

commands = typer.Typer()


@commands.command()
def new(
    name: str,
    package: Annotated[
        bool, Option("--package", help="An installable package, with a test.")
    ] = False,
    streaming: Annotated[
        bool, Option("--streaming", help="A front-end that gets one block at a time.")
    ] = False,
    recognizer: Annotated[bool, Option("--recognizer", help="A recognizer instead.")] = False,
) -> None:
    """Write a working front-end or recognizer to start from."""
    if recognizer and streaming:
        raise UserError("Only a front-end can be streaming. Leave out one of the two options.")
    if recognizer:
        path = bench.new_recognizer(name, package=package)
    else:
        path = bench.new_frontend(name, package=package, streaming=streaming)
    print(f"Wrote {path}. Edit it, then:")
    if package:
        print(f"  pip install -e ./{path}")
    for command in ["run das --size quick --recognizer"] if recognizer else ["check", "run"]:
        print(f"  arraybench {command} {path}")


@commands.command()
def check(
    frontend: Annotated[str, Argument(help="NAME, FILE.py, FILE.py:NAME or PROGRAM.toml.")],
    rate: Annotated[int, Option(help="8000 or 16000 Hz.")] = 8000,
    timeout: options.Timeout = 20,
) -> None:
    """Check a front-end against the contract, and measure its speed and look-ahead."""
    findings = bench.check(frontend, rate=rate, timeout=timeout)
    for finding in findings:
        detail = finding.detail.replace("\n", "\n        ")
        verdict = "ok    " if finding.passed else "FAILED"
        print(f"{verdict}  {finding.check}" + (f": {detail}" if detail else ""))
    if not all(finding.passed for finding in findings):
        raise typer.Exit(1)
