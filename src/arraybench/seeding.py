"""Randomness that depends on what is drawn for, not on the order of the draws."""

import hashlib

import numpy as np


def generator(seed: int, *names: str) -> np.random.Generator:
    """A stream of its own for each seed and path of names, such as an utterance and a purpose."""
    digest = hashlib.sha256("\0".join((str(seed), *names)).encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest)))
