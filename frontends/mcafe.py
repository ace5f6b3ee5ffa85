"""The multi-channel advanced front-end: our best combination."""

from pathlib import Path

from arraybench.arrays import Floats
from arraybench.audio import SAMPLE_RATE
from arraybench.frontends import Setup, frontend
from arraybench.frontends.beamforming import guided
from arraybench.frontends.beamforming.covariances import apply
from arraybench.frontends.features.kinds import PHONETIC
from arraybench.frontends.networks import load_weights
from arraybench.frontends.postfilter import Gain
from arraybench.frontends.registry import NOMINAL
from arraybench.frontends.steered import Steering, delays_towards
from arraybench.frontends.steering import aligned_spectra

TRAINING_DATA = (
    "Training speakers of AN4, Arabic Speech Commands and FSDD, and untranscribed speech from "
    "Asterisk, Fish Fillets, KLettres and KTuberling, in simulated places. Whisper as a teacher."
)
LOADING = 0.01


@frontend("mcafe", sample_rate=SAMPLE_RATE, training_data=TRAINING_DATA, features=PHONETIC)
def mcafe(
    audio: Floats,
    setup: Setup,
    *,
    floor: Gain = 1,
    steering: Steering = NOMINAL,
    weights: Path | None = None,
) -> Floats:
    """On-line MVDR that a network guides and that drops faulty microphones, then phonetic features.

    A `floor` below 1 adds the network's post-filter. That sounds cleaner, but on the dev split it
    raised the WER: it takes weak consonants with the noise.
    """
    stft, network = guided.STFT, load_weights(weights or guided.WEIGHTS)
    delays = delays_towards(steering, audio, setup, stft)
    listening = guided.Listening.of(aligned_spectra(stft, audio, delays))
    mask = listening.speech_mask(network)
    filters, talker, noise = listening.beamformer(mask, LOADING)
    if floor == 1:
        return stft.synthesise(apply(filters, listening.spectra), audio.shape[1])
    beam, cues = listening.postfilter_cues(mask, filters, talker, noise)
    gains = guided.network_mask(network, "postfilter", cues, guided.POSTFILTER_LOOK_AHEAD)
    return stft.synthesise((floor + (1 - floor) * gains) * beam, audio.shape[1])
