"""The look of all figures, and saving them."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.rcsetup
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arraybench.bench.results.entry import Entry
from arraybench.errors import UserError
from arraybench.files import replacing

FORMATS = ("svg", "pdf", "png")
COLOURS = ("#222222", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#888888")
"""Okabe and Ito's, which colour-blind readers tell apart. Markers differ too, for print."""
MARKERS = "osD^vPX*"
COLUMN_INCHES = 3.15
"""One column of a two-column paper: 8 cm."""

Styles = dict[str, dict[str, Any]]
"""The colour and the marker of each entry, by its title."""

_LONGEST_LABEL = 26

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 8,
    "font.size": 8,
    "legend.fontsize": 7,
    "legend.columnspacing": 1,
    "legend.handletextpad": 0.4,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "grid.color": "#e4e4e4",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.1,
    "pdf.fonttype": 42,
    "svg.hashsalt": "arraybench",
    "text.parse_math": False,  # A dollar sign in a user's name stays text.
}


@contextmanager
def styled_figure(height: float = 2.5, width: float = COLUMN_INCHES) -> Iterator[Figure]:
    """A figure to draw on inside the block. Sizes are in inches."""
    with matplotlib.rc_context(_STYLE):
        yield Figure((width, height), layout="constrained")


def styles_for(entries: Iterable[Entry]) -> Styles:
    """One for each, which it keeps in every figure. The baseline is black."""
    styles: Styles = {}
    ranked = 0
    for entry in entries:
        if entry.title in styles or entry.frontend.oracle:
            continue
        if entry.is_baseline and entry.channels is None:
            colour, marker = COLOURS[0], "o"
        else:  # Six colours and seven markers make 42 pairs before one comes again.
            colour, marker = COLOURS[1 + ranked % 6], MARKERS[1 + ranked % 7]
            ranked += 1
        styles[entry.title] = {"color": colour, "marker": marker}
    return styles


def style_of(title: str, styles: Styles) -> dict[str, Any]:
    """Bounds are grey."""
    return styles.get(title, {"color": COLOURS[-1], "marker": "o"})


def plain_log_ticks(axes: Axes) -> None:
    """Label whole decades of x. Matplotlib's own labels are formulas, which our style turns off."""
    low, high = np.log10(axes.get_xlim())
    decades = 10.0 ** np.arange(np.floor(low), np.ceil(high) + 1)
    axes.set_xticks(decades, [f"{decade:g}" for decade in decades])
    axes.minorticks_off()


def rendered(figure: Figure, suffix: str) -> bytes:
    """The same figure always gives the same bytes."""
    undated = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}.get(suffix)
    content = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")
        figure.savefig(content, format=suffix, dpi=160, metadata=undated)
    return content.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    suffix = path.suffix.lower().lstrip(".")
    if suffix not in FORMATS:
        raise UserError(f"A figure is saved as .svg, .pdf or .png, not as {path}.")
    with replacing(path) as scratch:
        scratch.write_bytes(rendered(figure, suffix))


def short(name: str) -> str:
    """A name that fits a label. Matplotlib would hide one that starts with an underscore."""
    name = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 13]}…{name[-12:]}"
    return f" {name}" if name.startswith("_") else name
