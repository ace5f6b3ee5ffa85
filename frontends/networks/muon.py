"""Muon (Jordan et al., 2024): momentum, made orthogonal. It needs half as many steps as Adam."""

from collections.abc import Sequence

import torch

_MOMENTUM, _DECAY = 0.95, 0.05
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.775, 2.0315), 5
_ADAMS_STEP = 0.2
"""The root mean square of an update by Adam. Matching it lets the two share a learning rate."""


class Muon(torch.optim.Optimizer):
    """torch's own works in bfloat16, which takes most processors longer than the gradient does."""

    def __init__(self, matrices: Sequence[torch.Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            update = _orthogonal(matrix.grad.lerp(momentum, _MOMENTUM))
            matrix.data.mul_(1 - group["lr"] * _DECAY)
            matrix.data.sub_(update, alpha=group["lr"] * _ADAMS_STEP * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """With all singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (torch.linalg.norm(matrix) + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix
