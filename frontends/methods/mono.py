"""No front-end at all."""

from arraybench.arrays import Floats
from arraybench.declaration import Declaration
from arraybench.frontends import Setup


@Declaration("mono", "channels")
def mono(audio: Floats, setup: Setup) -> Floats:
    """No processing: each channel is decoded alone, and the errors are pooled."""
    return audio
