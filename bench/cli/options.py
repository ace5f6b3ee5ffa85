"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arraybench.errors import UserError

Speech = Annotated[
    str, Option(help="synthetic, an4, arabic, fsdd, audiomnist, librispeech, or a path.")
]
Environment = Annotated[
    str, Option(help="car, car-seats, car-chatter, car-faults, room, or a TOML file.")
]
Size = Annotated[str, Option(help="quick, paper or large.")]
Split = Annotated[str, Option(help="test, or dev to tune on held-out training speakers.")]
Seed = Annotated[int, Option(help="Chooses the strings, the seats and the noise.")]
Rate = Annotated[
    int | None,
    Option(help="8000 or 16000 Hz.", show_default="8000, and 16000 for a pretrained recognizer"),
]
Jobs = Annotated[
    int | None,
    Option(
        help="Cores to use. They don't change the result.",
        show_default="one for each core, up to 16",
    ),
]
Timeout = Annotated[float, Option(help="Seconds that a front-end may take over one utterance.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Array = Annotated[
    str, Option(help="line:COUNT:SPACING, circle:COUNT:RADIUS, or a file of x, y, z.")
]
Recording = Annotated[Path, Argument(help="A multi-channel file, or a pattern such as 'ch*.wav'.")]
Channels = Annotated[
    str | None,
    Option(help="The channels to use, from 0 and in order, as in 3,1,2.", show_default="all"),
]


def channel_numbers(text: str | None) -> list[int] | None:
    """The value of a `Channels` option."""
    if text is None:
        return None
    if not re.fullmatch(r"[\d,; ]{1,200}", text):
        raise UserError(f"--channels takes numbers from 0, as in 3,1,2, not '{text}'.")
    return [int(number) for number in re.findall(r"\d+", text)]
