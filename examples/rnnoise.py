"""RNNoise behind delay-and-sum. It needs: pip install pyrnnoise"""

import numpy as np
from pyrnnoise import rnnoise

from arraybench.frontends import Setup, frontend
from arraybench.frontends.methods.delay_and_sum import delay_and_sum

BLOCK, DELAY = 480, 960


@frontend("das-rnnoise", sample_rate=48000, training_data="RNNoise's own speech and noise.")
def das_rnnoise(audio: np.ndarray, setup: Setup) -> np.ndarray:
    """Delay-and-sum, then Xiph's recurrent noise suppressor."""
    beam = delay_and_sum(audio, setup)
    blocks = np.pad(beam, (0, DELAY + -len(beam) % BLOCK)).clip(-1, 1).reshape(-1, BLOCK)
    state = rnnoise.create()
    output = np.concatenate([rnnoise.process_mono_frame(state, block)[0] for block in blocks])
    rnnoise.destroy(state)
    return output[DELAY : DELAY + len(beam)] / 32767
