"""The `arraybench` program."""

import io
import sys

import typer

from arraybench.bench.cli import authoring, benchmark, localization, own_data, results, steps
from arraybench.errors import UserError
from arraybench.memory import collect_seldom

app = typer.Typer(
    help="Does your microphone-array front-end lower a speech recognizer's word error rate?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in benchmark, authoring, results, own_data, localization, steps:
    app.add_typer(module.commands)


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0, with 1 if a front-end or a check failed, or with 2 after a user's mistake."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack a word's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    collect_seldom()
    try:
        app(arguments, prog_name="arraybench")
    except (UserError, OSError) as error:  # The system's refusals name their file and cause.
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("Error: memory ran out. Split the input, or lower --jobs.", file=sys.stderr)
        sys.exit(2)
