"""Running a streaming front-end. It gets one block at a time, so it cannot look further ahead."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arraybench.arrays import Floats
from arraybench.errors import ContractError
from arraybench.frontends.contract import Setup


@dataclass
class Streamer:
    """Makes an object with `reset` and `process` into a function of a whole utterance."""

    stream: Any
    block_ms: float
    block_seconds: list[float] = field(default_factory=list)
    """What each block of the last utterance took."""

    def __call__(self, audio: Floats, setup: Setup) -> Floats:
        length = max(round(self.block_ms * setup.sample_rate / 1000), 1)
        padded = np.pad(audio, ((0, 0), (0, -audio.shape[1] % length)))
        self.stream.reset(setup)
        outputs, self.block_seconds = [], []
        for start in range(0, padded.shape[1], length):
            block = padded[:, start : start + length].copy()  # A view would lead to the rest.
            began = time.perf_counter()
            output = self.stream.process(block)
            self.block_seconds.append(time.perf_counter() - began)
            outputs.append(np.array(output))  # It may fill the same buffer again.
            if outputs[-1].shape != (length,):
                raise ContractError(
                    f"`process` returned shape {outputs[-1].shape}, not ({length},). "
                    "Return one channel, with as many samples as the block."
                )
        return np.concatenate(outputs)[: audio.shape[1]]
