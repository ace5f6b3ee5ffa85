"""Finding and checking the code behind an entry."""

from pathlib import Path

from arraybench.bench.authoring.checks import check
from arraybench.bench.results.entry import Entry
from arraybench.errors import UserError
from arraybench.frontends.plugins.specs import parse_specs


def code_of(entry: Entry, checkout: Path) -> str:
    """What names its front-end to `run`."""
    source = entry.frontend.source
    if source.kind not in {"file", "program"}:
        return source.spec
    file = checkout / (parse_specs(source.spec)[0].path or "")
    if not file.resolve().is_relative_to(checkout.resolve()) or not file.is_file():
        raise UserError(
            f"Its code, {source.spec}, is not in {checkout}. Name its place with --source."
        )
    return str(checkout / source.spec)


def check_code(entry: Entry, name: str) -> None:
    """Refuse a front-end whose score would depend on chance or on the order of the utterances."""
    findings = (
        [] if entry.frontend.source.kind == "built-in" else check(name, rate=entry.track.rate)
    )
    for finding in findings:
        if finding.voids_the_score:
            raise UserError(f"'{entry.title}' fails the check '{finding.check}'. {finding.detail}")
