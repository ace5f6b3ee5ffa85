"""The bound on all noise reduction: one microphone without its noise."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Ge

from arraybench.arrays import Floats
from arraybench.frontends import Oracle, Setup, frontend


@frontend("oracle-clean", oracle=["speech", "noise"])
def oracle_clean(
    audio: Floats, setup: Setup, oracle: Oracle, *, db: Annotated[float, Ge(-60)] = math.inf
) -> Floats:
    """The microphone nearest to the talker, without the noise, or with `db` less of it."""
    nearest = setup.nearest_microphone
    speech, noise = np.asarray(oracle.speech)[nearest], np.asarray(oracle.noise)[nearest]
    return np.asarray(speech + 10 ** (-db / 20) * noise)
