"""HTK's master macro files in text form: one stream, diagonal Gaussians, shared states."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.errors import UserError
from arraybench.files import read_text, write_text
from arraybench.htk_strings import STRING, quoted, unquoted
from arraybench.recognizer.models import Hmm, Mixture, ModelSet
from arraybench.recognizer.parameter_kinds import BASES, USER, Kind

_TOKEN = re.compile(rf"<[^<>\s]*>|~\w|{STRING}|[^\s<]+|<")
_KIND = re.compile(rf"<((?:{'|'.join(BASES)})(?:_\w)*)>", re.IGNORECASE)
_BINARY_ADVICE = "HTK's HHEd writes models as text unless it is given -B or SAVEBINARY."
_FLOOR_MACRO = "varFloor1"
_LEAST_VARIANCE = 1e-10
"""The floor of a file that states none."""
_SUM_TOLERANCE = 0.01


def read_mmf(path: Path) -> ModelSet:
    """The models in a file."""
    return parse_mmf(read_text(path, advice=_BINARY_ADVICE), path)


def read_kind(path: Path) -> Kind:
    """The kind of features that the models in a file take."""
    stated = _KIND.search(read_text(path, advice=_BINARY_ADVICE))
    return Kind.of_name(stated[1]) if stated else USER


def write_mmf(path: Path, models: ModelSet, kind: Kind = USER) -> None:
    """Write models that HTK reads, with enough digits to read back exactly."""
    write_text(path, format_mmf(models, kind))


def parse_mmf(text: str, source: object) -> ModelSet:
    """The models in a text. Messages name it as `source`."""
    return _Parser(text, source).model_set()


def format_mmf(models: ModelSet, kind: Kind = USER) -> str:
    return "\n".join(_lines(models, kind)) + "\n"


def _lines(models: ModelSet, kind: Kind) -> Iterator[str]:
    size = models.columns
    yield f"~o\n<STREAMINFO> 1 {size}\n<VECSIZE> {size}<NULLD><{kind}><DIAGC>"
    yield f"~v {quoted(_FLOOR_MACRO)}\n<VARIANCE> {size}\n{_row(models.variance_floor)}"
    uses = Counter(state for hmm in models.hmms.values() for state in hmm.states)
    macros = {state: f'~s "shared{state}"' for state, count in uses.items() if count > 1}
    for state, macro in macros.items():
        yield macro
        yield from _mixture_lines(models.mixtures[state])
    for name, hmm in models.hmms.items():
        yield f"~h {quoted(name)}\n<BEGINHMM>\n<NUMSTATES> {len(hmm.transitions)}"
        for number, state in enumerate(hmm.states, start=2):
            yield f"<STATE> {number}"
            yield from (
                [macros[state]] if state in macros else _mixture_lines(models.mixtures[state])
            )
        yield f"<TRANSP> {len(hmm.transitions)}"
        yield from map(_row, hmm.transitions)
        yield "<ENDHMM>"


def _mixture_lines(mixture: Mixture) -> Iterator[str]:
    gaussians, size = mixture.means.shape
    yield f"<NUMMIXES> {gaussians}"
    for index, normaliser in enumerate(mixture.log_normalisers):
        yield f"<MIXTURE> {index + 1} {float(mixture.weights[index])!r}"
        yield f"<MEAN> {size}\n{_row(mixture.means[index])}"
        yield f"<VARIANCE> {size}\n{_row(mixture.variances[index])}"
        yield f"<GCONST> {normaliser:e}"


def _row(values: Floats) -> str:
    return " " + " ".join(map(repr, values.tolist()))


class _Parser:
    """Recursive descent over the file's tokens. Keywords may be in any letter case."""

    def __init__(self, text: str, source: object) -> None:
        self._source = source
        self._text = text
        self._tokens: list[str] = _TOKEN.findall(self._text)
        self._next = 0
        self._columns: int | None = None
        self._mixtures: list[Mixture] = []
        self._shared_states: dict[str, int] = {}
        self._shared_transitions: dict[str, Floats] = {}

    def model_set(self) -> ModelSet:
        hmms: dict[str, Hmm] = {}
        floor = None
        while self._peek():
            if self._accept("~O"):
                self._options()
            elif self._accept("~V"):
                name, variances = self._name(), self._variances()
                floor = variances if name == _FLOOR_MACRO else floor
            elif self._accept("~S"):
                name = self._name()
                self._shared_states[name] = self._state()
            elif self._accept("~T"):
                name = self._name()
                self._shared_transitions[name] = self._transitions()
            elif self._accept("~H"):
                name = self._name()
                if name in hmms:
                    raise self._error(f"the model '{name}' comes twice")
                hmms[name] = self._hmm()
            else:
                raise self._unexpected("one of the macros ~o, ~v, ~s, ~t and ~h")
        if not hmms or self._columns is None:
            raise UserError(f"{self._source} holds no models. `arraybench train` writes some.")
        if floor is None:
            floor = np.full(self._columns, _LEAST_VARIANCE)
        return ModelSet(hmms, tuple(self._mixtures), floor)

    def _options(self) -> None:
        while self._peek().startswith("<") and self._peek() != "<NUMSTATES>":
            if self._accept("<STREAMINFO>"):
                if self._count() != 1:
                    raise self._error("only one stream is supported")
                self._count()
            elif self._accept("<VECSIZE>"):
                self._count()
            elif self._accept("<HMMSETID>"):
                self._name()
            else:
                self._next += 1

    def _hmm(self) -> Hmm:
        self._expect("<BEGINHMM>")
        self._options()
        self._expect("<NUMSTATES>")
        size = self._count()
        states = []
        for number in range(2, size):
            self._expect("<STATE>")
            self._expect(str(number))
            states.append(self._state())
        transitions = self._transitions()
        if len(transitions) != size or not states:
            raise self._error("a model needs an emitting state, and a transition row per state")
        self._expect("<ENDHMM>")
        return Hmm(tuple(states), transitions)

    def _state(self) -> int:
        if self._accept("~S"):
            return self._shared_states[self._defined_name(self._shared_states.keys())]
        if self._accept("<NUMMIXES>"):
            self._count()  # HTK leaves out Gaussians that lost their weight, so there may be fewer.
        weights: list[float] = []
        means, variances = [], []
        while not weights or self._peek() == "<MIXTURE>":
            weights.append(self._numbers(2)[1] if self._accept("<MIXTURE>") else 1.0)
            means.append(self._vector("<MEAN>"))
            variances.append(self._variances())
            if self._accept("<GCONST>"):
                self._numbers(1)
        self._check_probabilities(np.array([weights]), "a state's weights")
        self._mixtures.append(Mixture(np.array(weights), np.array(means), np.array(variances)))
        return len(self._mixtures) - 1

    def _transitions(self) -> Floats:
        if self._accept("~T"):
            return self._shared_transitions[self._defined_name(self._shared_transitions.keys())]
        self._expect("<TRANSP>")
        size = self._count()
        transitions = self._numbers(size * size).reshape(size, size)
        self._check_probabilities(transitions[:-1], "the transitions from a state")
        if transitions[:, 0].any() or transitions[-1].any():
            raise self._error("no transition may enter the first state or leave the last")
        return transitions

    def _check_probabilities(self, rows: Floats, what: str) -> None:
        sums = rows.clip(0, 2).sum(axis=1)  # Huge values would overflow.
        if (rows < 0).any() or (abs(sums - 1) > _SUM_TOLERANCE).any():
            raise self._error(f"{what} must be probabilities that sum to 1")

    def _variances(self) -> Floats:
        variances = self._vector("<VARIANCE>")
        if (variances <= 0).any():
            raise self._error("variances must be above 0")
        return variances

    def _vector(self, keyword: str) -> Floats:
        self._expect(keyword)
        size = self._count()
        self._columns = self._columns or size
        if size != self._columns:
            raise self._error(f"this vector has {size} values, but the first had {self._columns}")
        return self._numbers(size)

    def _numbers(self, count: int) -> Floats:
        try:
            values = np.array(self._tokens[self._next : self._next + count], dtype=float)
        except ValueError:
            values = np.empty(0)
        if len(values) != count or not np.isfinite(values).all():
            raise self._error(f"expected {count} finite numbers")
        self._next += count
        return values

    def _count(self) -> int:
        if not re.fullmatch(r"[1-9][0-9]{0,8}", self._peek()):
            raise self._unexpected("a count")
        self._next += 1
        return int(self._tokens[self._next - 1])

    def _name(self) -> str:
        if not self._peek():
            raise self._unexpected("a name")
        self._next += 1
        return unquoted(self._tokens[self._next - 1])

    def _defined_name(self, defined: Collection[str]) -> str:
        name = self._name()
        if name not in defined:
            raise self._error(f"the macro '{name}' is not defined above")
        return name

    def _peek(self) -> str:
        return self._tokens[self._next].upper() if self._next < len(self._tokens) else ""

    def _accept(self, token: str) -> bool:
        found = self._peek() == token
        self._next += found
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(token)

    def _unexpected(self, wanted: str) -> UserError:
        found = repr(self._tokens[self._next][:40]) if self._peek() else "the end of the file"
        return self._error(f"expected {wanted}, but found {found}")

    def _error(self, problem: str) -> UserError:
        token = next(islice(_TOKEN.finditer(self._text), self._next, None), None)
        line = self._text.count("\n", 0, token.start() if token else None) + 1
        return UserError(f"{self._source}, line {line}: {problem}. Is it a whole MMF in text form?")
