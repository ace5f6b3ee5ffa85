"""Whether a folder of enhanced files was made from this track's audio.

Environments share their ids and lengths, so audio from an easier one would pass, and win. A stamp
that `generate` wrote decides. Without one, the files must not follow another environment's audio
clearly better than this one's.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from arraybench.arrays import Floats
from arraybench.audio import read_audio, resample
from arraybench.bench.adapters.look_ahead import delay
from arraybench.bench.tracks.corpus import Corpus
from arraybench.bench.tracks.export import STAMP, exported_environments, read_stamp
from arraybench.bench.tracks.track import Track
from arraybench.corpora.speech import audio_files
from arraybench.errors import UserError
from arraybench.frontends.plugins.plugin import with_length
from arraybench.stft import Stft, squared_magnitude

_SIMULATED = ("car", "car-seats", "car-chatter", "car-faults")
_UTTERANCES = 16
_CLEARLY = 0.75
"""Of the share that this track's audio leaves unexplained."""
_LEAD_SECONDS = 0.3
_STFT = Stft(256, 256)


def check_origin(folder: Path, asked: Track, corpus: Corpus) -> None:
    """`asked` is the track with its paths, as the user gave it."""
    stamps = (read_stamp(place / STAMP) for place in (folder, folder.resolve().parent))
    if stamp := next(filter(None, stamps), None):
        origin = None if stamp[1] == corpus.audio_fingerprint else stamp[0]
    else:
        origin = None if asked.recordings else _better_fitting(folder, asked, corpus)
    if origin:
        raise UserError(
            f"{folder} was made from the audio of {origin}, and not from that of {corpus.track}. "
            f"Run it with the options that `generate` had, and keep its {STAMP} with the files."
        )


def _better_fitting(folder: Path, asked: Track, corpus: Corpus) -> str | None:
    files, rate = {file.stem: file for file in audio_files(folder, "**/*")}, corpus.track.rate
    ids = [u.id for u in corpus.test[0].utterances if u.id in files][:_UTTERANCES]
    if not ids:
        return None
    outputs = {name: resample(a[0], r, rate) for name in ids for a, r in [read_audio(files[name])]}

    def unexplained(candidate: Corpus) -> Floats:
        scenes = (pair for batch in candidate.test for pair in batch.scenes(ids))
        return np.array([_unexplained(outputs[u.id], scene.mixture, rate) for u, scene in scenes])

    own, best, origin = unexplained(corpus), np.inf, None
    for other in _neighbours(asked, corpus):
        if len(theirs := unexplained(other)) == len(own):
            whole, lead = theirs.mean(axis=0) / (own.mean(axis=0) + 1e-12)
            # Cleaner audio explains any strong suppressor better, but not the noise that it left.
            if whole < min(_CLEARLY, best) and lead < 1:
                best, origin = whole, str(other.track)
    return origin


def _neighbours(asked: Track, corpus: Corpus) -> Iterator[Corpus]:
    """The same speech in the built-in cars, and in environments that were exported here."""
    for environment in dict.fromkeys([*_SIMULATED, *exported_environments()]):
        with suppress(UserError):  # Its file may be gone.
            changes = {"environment": environment, "rate": corpus.track.rate}
            other = Corpus.plan(asked.model_copy(update=changes))
            if other.audio_fingerprint != corpus.audio_fingerprint:
                yield other


def _unexplained(output: Floats, mixture: Floats, rate: int) -> tuple[float, float]:
    """The share of an output that no filter makes of a mixture, in all and before the speech."""
    output = with_length(output, mixture.shape[1])
    output = np.roll(output, -delay(output, mixture.sum(axis=0)))
    inputs, wanted = _STFT.analyse(mixture).T, _STFT.analyse(output).T[..., None]

    def share(frames: slice) -> float:
        known, target = inputs[:, frames].astype(complex), wanted[:, frames]
        rest = squared_magnitude(target - known @ (np.linalg.pinv(known) @ target)).sum(axis=1)
        return float(np.mean(rest / (squared_magnitude(target).sum(axis=1) + 1e-30)))

    return share(slice(None)), share(slice(round(_LEAD_SECONDS * rate) // _STFT.hop))
