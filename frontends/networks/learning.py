"""The torch twins of our networks, and their training. Only training imports this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from arraybench.errors import UserError
from arraybench.files import replacing
from arraybench.frontends.networks.muon import Muon
from arraybench.progress import Progress
from arraybench.seeding import generator

_WARM_UP_STEPS = 50


@dataclass(frozen=True)
class Recipe:
    """How one network is trained."""

    network: torch.nn.Module
    losses: Callable[[np.random.Generator], Iterator[torch.Tensor]]
    """The loss of each batch of one round."""
    rounds: int
    learning_rate: float
    orthogonalised: Sequence[torch.Tensor] = ()
    """Matrices that Muon updates. Adam takes the rest."""


def perceptron(*sizes: int) -> torch.nn.Sequential:
    """The torch twin of `inference.perceptron`."""
    layers: list[torch.nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU(inplace=True)]
    return torch.nn.Sequential(*layers[:-1])


class Recurrent(torch.nn.Module):
    """The torch twin of `inference.recurrent`, on (batch, frames, inputs)."""

    def __init__(
        self, inputs: int, width: int, layers: int, outputs: int, dropout: float = 0
    ) -> None:
        super().__init__()
        self.first = torch.nn.Linear(inputs, width)
        self.memory = torch.nn.LSTM(width, width, layers, batch_first=True, dropout=dropout)
        self.last = torch.nn.Linear(width, outputs)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        with lower_precision(inputs):
            outputs: torch.Tensor = self.last(self.memory(self.first(inputs).relu())[0])
        return outputs.float()


def lower_precision(values: torch.Tensor) -> torch.autocast:
    """bfloat16 where the hardware has it. It is several times faster there, else far slower."""
    if values.is_cuda:
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(values.device.type, torch.bfloat16, enabled=native)


def tensor(array: object, network: torch.nn.Module) -> torch.Tensor:
    """An array, on the device that the network is on."""
    return torch.as_tensor(np.asarray(array), device=next(network.parameters()).device)


def fit(recipe: Recipe, settings: str, checkpoint: Path | None, progress: Progress) -> list[float]:
    """Train on a cosine schedule, in rounds of fresh data. Gives their mean losses.

    `settings` describes the job. It resumes from the checkpoint, unless that is another job's.
    """
    network = recipe.network.to("cuda" if torch.cuda.is_available() else "cpu")
    optimisers = _optimisers(recipe)
    history: list[float] = []
    steps = 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        if saved["settings"] != settings:
            raise UserError(f"{checkpoint} is from {saved['settings']}. Remove it to start anew.")
        network.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        history, steps = saved["history"], saved["steps"]

    for number in range(len(history), recipe.rounds):
        progress("Training the network", number, recipe.rounds)
        rate = recipe.learning_rate * (1 + np.cos(np.pi * (number + 0.5) / recipe.rounds)) / 2
        losses = []
        for loss in recipe.losses(generator(number, "training round")):
            steps += 1
            network.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = float(rate * min(steps / _WARM_UP_STEPS, 1))
                optimiser.step()
            losses.append(loss.item())
        history.append(float(np.mean(losses)))
        if checkpoint:
            state = {
                "network": network.state_dict(),
                "optimisers": [o.state_dict() for o in optimisers],
            }
            with replacing(checkpoint) as scratch:
                torch.save(
                    {**state, "settings": settings, "history": history, "steps": steps}, scratch
                )
    progress("Training the network", recipe.rounds, recipe.rounds)
    return history


def arrays_of(network: torch.nn.Module) -> dict[str, np.ndarray]:
    return {name: value.detach().cpu().numpy() for name, value in network.state_dict().items()}


def _optimisers(recipe: Recipe) -> list[torch.optim.Optimizer]:
    matrices = set(recipe.orthogonalised)
    others = [weights for weights in recipe.network.parameters() if weights not in matrices]
    adam = torch.optim.AdamW(others, fused=True)
    return [adam, Muon(recipe.orthogonalised)] if matrices else [adam]
