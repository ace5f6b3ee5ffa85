"""The multi-channel advanced front-end: our best combination."""

from pathlib import Path

from arraybench.arrays import Floats
from arraybench.frontends import Setup, frontend
from arraybench.frontends.beamforming import guided
from arraybench.frontends.beamforming.postfilter import Gain
from arraybench.frontends.beamforming.steering import aligned_spectra
from arraybench.frontends.features.kinds import PHONETIC
from arraybench.frontends.methods.steered import Steering, delays_towards
from arraybench.frontends.networks.masking import load_masks
from arraybench.frontends.plugins.registry import NOMINAL

TRAINING_DATA = (
    "Training speakers of AN4, Arabic Speech Commands and FSDD, and untranscribed speech from "
    "Asterisk, Fish Fillets, KLettres and KTuberling, in simulated places. Whisper as a teacher."
)


@frontend("mcafe", training_data=TRAINING_DATA, features=PHONETIC)
def mcafe(
    audio: Floats,
    setup: Setup,
    *,
    floor: Gain = guided.FLOOR,
    steering: Steering = NOMINAL,
    weights: Path | None = None,
) -> Floats:
    """On-line MVDR that a network guides and that drops faulty microphones, then phonetic features.

    A `floor` below 1 adds the network's post-filter. That sounds cleaner, but it takes weak
    consonants with the noise.
    """
    stft = guided.STFT.at(setup.sample_rate)
    delays = delays_towards(steering, audio, setup, stft)
    spectra = aligned_spectra(stft, audio, delays, setup.sample_rate)
    enhanced = guided.GuidedMvdr(spectra, load_masks(weights)).postfiltered(floor)
    return stft.synthesise(enhanced, audio.shape[1])
