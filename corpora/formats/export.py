"""What the writers of all formats are given."""

from dataclasses import dataclass

from arraybench.corpora.plan import Utterance


@dataclass(frozen=True)
class Exported:
    """An utterance whose audio has been written. Paths are relative to the corpus's folder."""

    utterance: Utterance
    files: list[str]
    """One for all channels, or for HTK one for each."""
    snr_db: float
    images: dict[str, str]
    """The files of the speech and of the noise alone, if they were written."""
    delays: list[float]
    """Each channel's true delay in seconds, if there are images."""
