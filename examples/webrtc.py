"""WebRTC's noise suppressor behind delay-and-sum. It needs: pip install webrtc-noise-gain"""

import numpy as np
from webrtc_noise_gain import AudioProcessor

from arraybench.frontends import Setup, frontend
from arraybench.frontends.methods.delay_and_sum import delay_and_sum

BLOCK = 160


@frontend("das-webrtc", sample_rate=16000)
def das_webrtc(audio: np.ndarray, setup: Setup, *, level: int = 2) -> np.ndarray:
    """Delay-and-sum, then WebRTC's noise suppressor at a level from 1 to 4."""
    beam = delay_and_sum(audio, setup)
    samples = (32767 * np.pad(beam, (0, -len(beam) % BLOCK)).clip(-1, 1)).astype(np.int16)
    suppressor = AudioProcessor(0, level)  # Without its gain control.
    output = (suppressor.Process10ms(block.tobytes()).audio for block in samples.reshape(-1, BLOCK))
    return np.frombuffer(b"".join(output), np.int16)[: len(beam)] / 32767
