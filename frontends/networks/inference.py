"""Running trained networks without torch. Weights are plain arrays in an .npz file."""

import zipfile
from functools import lru_cache
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.errors import UserError
from arraybench.kernels import kernel

SHIPPED = Path(__file__).parent / "weights"

Weights = dict[str, Floats]

_BLOCK_ROWS = 1000
"""Rows that pass through all layers together, so that they stay in the processor's cache."""


def load_weights(path: Path) -> Weights:
    """The arrays in a file, as float32. Nothing is unpickled."""
    try:
        return _read(path, path.stat().st_mtime_ns)
    except (OSError, ValueError, EOFError, TypeError, MemoryError, zipfile.BadZipFile) as error:
        raise UserError(
            f"Cannot read weights from {path}: {error}. `arraybench train-network` makes them."
        ) from error


def perceptron(weights: Weights, inputs: Floats) -> Floats:
    """Dense layers with ReLU between them, from (rows, inputs) to (rows, outputs).

    The weights are named as in a torch Sequential: 0.weight, 0.bias, 2.weight and so on.
    """
    numbers = [n for n in range(0, len(weights), 2) if f"{n}.weight" in weights]
    if not numbers or weights["0.weight"].shape[1] != inputs.shape[1]:
        raise UserError("These weights are those of another network.")
    outputs = np.empty((len(weights[f"{numbers[-1]}.bias"]), len(inputs)), np.float32)
    for start in range(0, len(inputs), _BLOCK_ROWS):
        values = inputs[start : start + _BLOCK_ROWS].T
        for n in numbers:
            values = weights[f"{n}.weight"] @ values
            _add_bias(values, weights[f"{n}.bias"], -np.inf if n == numbers[-1] else 0.0)
        outputs[:, start : start + _BLOCK_ROWS] = values
    return outputs.T


def recurrent(weights: Weights, inputs: Floats) -> Floats:
    """A dense layer with ReLU, LSTM layers and a dense layer, from (frames, inputs) on.

    The weights are named as those of torch modules called `first`, `memory` and `last`.
    """
    if weights.get("first.weight", np.empty((0, 0))).shape[1] != inputs.shape[1]:
        raise UserError("These weights are those of another network.")
    values = np.maximum(inputs @ weights["first.weight"].T + weights["first.bias"], 0)
    layer = 0
    while (feedback := weights.get(f"memory.weight_hh_l{layer}")) is not None:
        bias = weights[f"memory.bias_ih_l{layer}"] + weights[f"memory.bias_hh_l{layer}"]
        gates = values @ weights[f"memory.weight_ih_l{layer}"].T + bias
        values = np.empty((len(gates), feedback.shape[1]), np.float32)
        _remember(gates.astype(np.float32, copy=False), feedback, values)
        layer += 1
    return np.asarray(values @ weights["last.weight"].T + weights["last.bias"])


def part_of(weights: Weights, module: str) -> Weights:
    """The weights of one torch submodule, under their own names."""
    prefix = f"{module}."
    return {
        key.removeprefix(prefix): value for key, value in weights.items() if key.startswith(prefix)
    }


@kernel
def _remember(gates: Floats, feedback: Floats, outputs: Floats) -> None:
    """An LSTM's recursion. Its gates are, in torch's order: input, forget, candidate, output."""
    units = outputs.shape[1]
    cell, hidden = np.zeros(units, np.float32), np.zeros(units, np.float32)
    for frame in range(len(gates)):
        row = gates[frame]
        for gate in range(4 * units):
            total = row[gate]
            for unit in range(units):
                total += feedback[gate, unit] * hidden[unit]
            row[gate] = total
        for unit in range(units):
            candidate = 2 * _logistic(2 * row[2 * units + unit]) - 1
            cell[unit] = (
                _logistic(row[units + unit]) * cell[unit] + _logistic(row[unit]) * candidate
            )
            hidden[unit] = _logistic(row[3 * units + unit]) * (2 * _logistic(2 * cell[unit]) - 1)
            outputs[frame, unit] = hidden[unit]


@kernel
def _logistic(value: float) -> float:
    return float(1 / (1 + np.exp(np.float32(-value))))


@kernel
def _add_bias(values: Floats, bias: Floats, floor: float) -> None:
    for unit in range(len(values)):
        for row in range(values.shape[1]):
            values[unit, row] = max(values[unit, row] + bias[unit], np.float32(floor))


@lru_cache(maxsize=8)
def _read(path: Path, _modified: int) -> Weights:
    with np.load(path) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}
