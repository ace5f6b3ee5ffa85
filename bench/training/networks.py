"""Training a shipped network from nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
lazy import torch

from arraybench.bench.training.material import Material
from arraybench.bench.training.voices import DOWNLOADS, load_voices
from arraybench.bench.workers.cores import job_count
from arraybench.errors import UserError, choice, require_extra
from arraybench.files import replacing
from arraybench.progress import Progress, silent
lazy from arraybench.bench.training import localizers, masks, phonetic
lazy from arraybench.frontends.networks import learning

NETWORKS = {
    "pdas": (320, 20),
    "pdas-plain": (320, 20),
    "pdas-weighted": (48, 70),
    "masks": (224, 50),
    "phonetic": (192, 44),
}
"""The width and the rounds of each, as shipped. `pdas-plain` lacks the artificial structure."""
MAX_WIDTH = 8192

_MINUTES, _TAUGHT_MINUTES = 360, 150
"""Of each source. The teacher of `phonetic` is slow, so it hears less."""


def train_network(
    name: str,
    weights: str | Path,
    *,
    width: int | None = None,
    rounds: int | None = None,
    speech: Sequence[str] | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> list[float]:
    """Train on a GPU if there is one, write an .npz file, and return each round's loss.

    A checkpoint beside the file lets the same call resume. It is removed at the end.
    `speech` names downloads, corpora, or folders of audio. It needs no transcripts.
    """
    name, weights = choice("network", name, NETWORKS), Path(weights)
    width = NETWORKS[name][0] if width is None else width
    rounds = NETWORKS[name][1] if rounds is None else rounds
    if not 1 <= width <= MAX_WIDTH or rounds < 1:
        raise UserError(f"--width must be from 1 to {MAX_WIDTH}, and --rounds at least 1.")
    if weights.suffix != ".npz":
        raise UserError(f"The weights go into an .npz file, not {weights}.")
    speech = speech or list(DOWNLOADS)
    require_extra("Training", "train", "torch")

    torch.manual_seed(0)
    torch.set_num_threads(job_count(jobs))
    minutes = _TAUGHT_MINUTES if name == "phonetic" else _MINUTES
    material = Material([load_voices(source, minutes, progress) for source in speech])
    if name == "phonetic":
        course = phonetic.Distillation(material, progress)
        recipe = course.recipe(width, rounds)
    elif name == "masks":
        recipe = masks.recipe(material, width, rounds)
    elif name == "pdas-weighted":
        recipe = localizers.weighted_recipe(material, width, rounds)
    else:
        recipe = localizers.pdas_recipe(material, width, rounds, structured=name == "pdas")
    checkpoint = weights.with_suffix(".checkpoint")
    settings = f"{name}, width {width}, {rounds} rounds, on {', '.join(speech)}"
    with threadpool_limits(1, user_api="blas"), _without_denormals():
        history = learning.fit(recipe, settings, checkpoint, progress)

    arrays = learning.arrays_of(recipe.network)
    if name == "phonetic":
        arrays = course.finished(arrays)
    elif name == "pdas-plain":
        arrays["plain"] = np.ones(1)
    with replacing(weights) as scratch:
        halved = {key: array.astype(np.float16) for key, array in arrays.items()}
        np.savez_compressed(scratch, allow_pickle=False, **halved)
    checkpoint.unlink()
    return history


@contextmanager
def _without_denormals() -> Iterator[None]:
    """They slow training down. The setting is the processor's, so the caller must get it back."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
