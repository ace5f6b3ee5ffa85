"""Saving the audio of the utterances that a run's report lets people listen to."""

from pathlib import Path

from arraybench.audio import SAMPLE_RATE, write_audio
from arraybench.bench.results import storage
from arraybench.bench.results.entry import OWN_FEATURES, Entry
from arraybench.bench.results.examples import INDEX, Example, Examples, Hearing, telling_utterances
from arraybench.bench.running.enhancer import Profile
from arraybench.bench.running.evaluation import Evaluation
from arraybench.bench.running.protocol import FrontendError

_PEAK = 0.7


def save_examples(
    evaluation: Evaluation, scored: list[tuple[Profile, Entry]], folder: Path
) -> None:
    """`scored` starts with the baseline."""
    audible = [(profile, entry) for profile, entry in scored if entry.features != OWN_FEATURES]
    chosen = list(telling_utterances([entry for _, entry in audible], evaluation.corpus.references))
    index = folder / INDEX
    index.unlink(missing_ok=True)  # Its audio is about to change.

    hearings: dict[tuple[str, str], Hearing] = {}
    # The last front-end goes first, while the workers still have it loaded.
    for profile, entry in reversed(audible):
        names = [name for name, pair in chosen if any(entry is member for member in pair)]
        try:
            waveforms = evaluation.waveforms(profile, entry, names) if names else {}
        except FrontendError:  # Its entry stands, and the report does without its audio.
            continue
        for name, waveform in waveforms.items():
            hearing = Hearing(
                frontend=entry.title, words=entry.hypotheses[0][name], audio=f"{len(hearings)}.wav"
            )
            levelled = waveform / max(abs(waveform).max(), 1e-9) * _PEAK
            write_audio(index.parent / hearing.audio, levelled[None], SAMPLE_RATE, bits=16)
            hearings[name, entry.file_name] = hearing
    examples = (
        Example(utterance=name, hearings=(hearings[name, a.file_name], hearings[name, b.file_name]))
        for name, (a, b) in chosen
        if {(name, a.file_name), (name, b.file_name)} <= hearings.keys()
    )
    storage.save(index, Examples(examples=tuple(examples)))
