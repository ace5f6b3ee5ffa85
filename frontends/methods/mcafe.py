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
    "LibriSpeech's train-clean-5 and speechocean762, in simulated places. "
    "Whisper taught the phonetic features."
)


@frontend("mcafe", training_data=TRAINING_DATA, features=PHONETIC)
def mcafe(
    audio: Floats,
    setup: Setup,
    *,
    floor: Gain = 0.3,
    steering: Steering = NOMINAL,
    weights: Path | None = None,
) -> Floats:
    """On-line MVDR that one network guides and another filters. It drops faulty microphones.

    `floor` is the share of the unfiltered beam that is mixed back in. Recognizers prefer some
    noise to holes in the speech. 1 gives the beam alone.
    """
    stft = guided.STFT.at(setup.sample_rate)
    delays = delays_towards(steering, audio, setup, stft)
    spectra = aligned_spectra(stft, audio, delays, setup.sample_rate)
    enhanced = guided.GuidedMvdr(spectra, load_masks(weights)).postfiltered(floor)
    return stft.synthesise(enhanced, audio.shape[1])
