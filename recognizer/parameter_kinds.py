"""HTK's parameter kinds, such as MFCC_0_D_A, and what HTK adds to features as it loads them."""

from dataclasses import dataclass

import numpy as np

from arraybench.arrays import Floats
from arraybench.errors import UserError

BASES = (
    *("WAVEFORM", "LPC", "LPREFC", "LPCEPSTRA", "LPDELCEP", "IREFC"),
    *("MFCC", "FBANK", "MELSPEC", "USER", "DISCRETE", "PLP"),
)
"""In the order of their codes."""
BASE_BITS = 0o77
_QUALIFIERS = "ENDACZK0VT"  # In the order of their bits, which follow the base's.
_DERIVATIVES = frozenset("DAT")
_STORAGE = frozenset("CK")
_DELTA_WINDOW = 2  # HTK's default.


@dataclass(frozen=True)
class Kind:
    """What the columns of features are. USER says nothing about them."""

    base: str = "USER"
    qualifiers: frozenset[str] = frozenset()

    @classmethod
    def of_code(cls, code: int) -> Kind:
        present = {name for bit, name in enumerate(_QUALIFIERS) if code & (BASE_BITS + 1) << bit}
        return cls(BASES[code & BASE_BITS], frozenset(present) - _STORAGE)

    @classmethod
    def of_name(cls, name: str) -> Kind:
        base, *qualifiers = name.upper().split("_")
        return cls(base, frozenset(qualifiers) - _STORAGE)

    def __str__(self) -> str:
        return "_".join([self.base, *(name for name in _QUALIFIERS if name in self.qualifiers)])

    @property
    def derivatives(self) -> int:
        return len(self.qualifiers & _DERIVATIVES)

    def with_derivatives(self) -> Kind:
        return Kind(self.base, self.qualifiers | {"D", "A"})


USER = Kind()


def convert(features: Floats, kind: Kind, target: Kind) -> Floats:
    """(frames, columns) features with the derivatives and the zero mean that `target` adds."""
    if kind == target:
        return features
    added = target.qualifiers - kind.qualifiers
    if (
        kind.base != target.base
        or not kind.qualifiers <= target.qualifiers
        or not added <= {*_DERIVATIVES, "Z"}
        or "N" in kind.qualifiers
        or features.shape[1] % (1 + kind.derivatives)
    ):
        raise UserError(f"features of kind {kind} cannot be made into {target}. Compute those.")
    blocks = np.hsplit(features.copy(), 1 + kind.derivatives)
    if "Z" in added and len(features):
        cepstra = blocks[0][:, :-1] if "E" in kind.qualifiers else blocks[0]
        cepstra -= cepstra.mean(axis=0)
    while len(blocks) <= target.derivatives:
        blocks.append(deltas(blocks[-1]))
    return np.hstack(blocks)


def deltas(features: Floats) -> Floats:
    """The regression of the HTK Book: d[t] = Σ θ (c[t+θ] - c[t-θ]) / 2 Σ θ². Edge frames repeat."""
    lags = np.arange(-_DELTA_WINDOW, _DELTA_WINDOW + 1)
    neighbours = (np.arange(len(features))[:, None] + lags).clip(0, len(features) - 1)
    return np.asarray(lags @ features[neighbours] / (lags @ lags), features.dtype)
