"""Tables as Markdown, CSV and LaTeX. Whatever a cell holds stays text."""

import html
import re
import textwrap
from dataclasses import dataclass

from arraybench.tables import csv_text

_LATEX_HEADING = 9
_LATEX = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # After \\, a bare one would be read as an option.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    text_columns: frozenset[int] = frozenset({0})
    """The others hold figures, and align to the right."""


def markdown_text(text: str) -> str:
    """Text that can become no link, tag, emphasis or new cell."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|~$#@]|:(?=//)|(?<=www)\.)", r"\\\1", text)


def as_markdown(table: Table, titled: bool = False) -> str:
    rule = [":--" if n in table.text_columns else "--:" for n in range(len(table.header))]
    header, *rows = ([markdown_text(cell) for cell in row] for row in [table.header, *table.rows])
    title = f"### {markdown_text(table.title)}\n\n" if titled else ""
    return title + "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def as_csv(table: Table, titled: bool = False) -> str:
    return csv_text([*([(table.title,)] if titled else []), table.header, *table.rows])


def as_latex(table: Table, titled: bool = False) -> str:
    """A tabular for the packages booktabs and graphicx. It shrinks if it is wider than a column."""

    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    def stacked(title: str) -> str:
        lines = textwrap.wrap(title, _LATEX_HEADING, break_long_words=False, break_on_hyphens=False)
        return r"\shortstack{" + r"\\".join(map(escaped, lines)) + "}"

    columns = "".join("l" if n in table.text_columns else "r" for n in range(len(table.header)))
    rows = [map(stacked, table.header), *(map(escaped, row) for row in table.rows)]
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    return "\n".join(
        [
            *([f"% {table.title}"] if titled else []),
            r"% It needs \usepackage{booktabs,graphicx}.",
            r"\noindent\resizebox{\ifdim\width>\columnwidth\columnwidth\else\width\fi}{!}{%",
            r"\footnotesize\setlength{\tabcolsep}{3pt}%",
            *(rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}", r"\toprule", header, r"\midrule"),
            *(*body, r"\bottomrule", r"\end{tabular}}", ""),
        ]
    )


def as_html(table: Table) -> str:
    def line(tag: str, row: tuple[str, ...]) -> str:
        sides = ("left" if n in table.text_columns else "right" for n in range(len(row)))
        pairs = zip(sides, map(html.escape, row), strict=True)
        return "".join(f'<{tag} style="text-align: {side}">{text}</{tag}>' for side, text in pairs)

    rows = "".join(f"<tr>{line('td', row)}</tr>" for row in table.rows)
    head = (
        f"<caption>{html.escape(table.title)}</caption><thead><tr>{line('th', table.header)}</tr>"
    )
    return f"<table>{head}</thead><tbody>{rows}</tbody></table>"


FORMATS = {"md": as_markdown, "csv": as_csv, "tex": as_latex}
