"""The multi-channel advanced front-end: our best combination."""

from pathlib import Path

from arraybench.arrays import Floats
from arraybench.audio import NARROWBAND_RATE
from arraybench.frontends import Setup, frontend
from arraybench.frontends.beamforming import guided
from arraybench.frontends.beamforming.postfilter import Gain
from arraybench.frontends.beamforming.steering import aligned_spectra
from arraybench.frontends.features.kinds import PHONETIC
from arraybench.frontends.methods.steered import Steering, delays_towards
from arraybench.frontends.networks.inference import load_weights
from arraybench.frontends.plugins.registry import NOMINAL

TRAINING_DATA = (
    "Training speakers of AN4, Arabic Speech Commands and FSDD, and untranscribed speech from "
    "Asterisk, Fish Fillets, KLettres and KTuberling, in simulated places. Whisper as a teacher."
)


@frontend("mcafe", sample_rate=NARROWBAND_RATE, training_data=TRAINING_DATA, features=PHONETIC)
def mcafe(
    audio: Floats,
    setup: Setup,
    *,
    floor: Gain = 1,
    steering: Steering = NOMINAL,
    weights: Path | None = None,
) -> Floats:
    """On-line MVDR that a network guides and that drops faulty microphones, then phonetic features.

    A `floor` below 1 adds the network's post-filter. That sounds cleaner, but it takes weak
    consonants with the noise.
    """
    stft, network = guided.STFT, load_weights(weights or guided.WEIGHTS)
    delays = delays_towards(steering, audio, setup, stft)
    mvdr = guided.GuidedMvdr(aligned_spectra(stft, audio, delays, setup.sample_rate), network)
    if floor == 1:
        return stft.synthesise(mvdr.beam(mvdr.spectra), audio.shape[1])
    beam, cues = mvdr.postfilter_cues()
    gains = guided.network_mask(network, "postfilter", cues, guided.POSTFILTER_LOOK_AHEAD)
    return stft.synthesise((floor + (1 - floor) * gains) * beam, audio.shape[1])
