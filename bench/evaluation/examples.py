"""Saving the audio of the utterances that a run's report lets people listen to."""

from pathlib import Path

from arraybench.audio import write_audio
from arraybench.bench.adapters.frontend import Frontend
from arraybench.bench.evaluation.stages import Stages
from arraybench.bench.results import storage
from arraybench.bench.results.entry import OWN_FEATURES, Entry
from arraybench.bench.results.examples import INDEX, Clip, Example, Examples, telling_utterances
from arraybench.bench.tracks.references import References
from arraybench.bench.workers.messages import PluginError

_PEAK = 0.7


def save_examples(
    stages: Stages, references: References, scored: list[tuple[Frontend, Entry]], folder: Path
) -> None:
    """`scored` starts with the baseline."""
    audible = [(frontend, entry) for frontend, entry in scored if entry.features != OWN_FEATURES]
    chosen = list(telling_utterances([entry for _, entry in audible], references))
    index = folder / INDEX
    index.unlink(missing_ok=True)  # Its audio is about to change.

    clips: dict[tuple[str, str], Clip] = {}
    # The last front-end goes first, while the workers still have it loaded.
    for frontend, entry in reversed(audible):
        names = [name for name, pair in chosen if any(entry is member for member in pair)]
        try:
            waveforms = stages.listen(frontend, names) if names else {}
        except PluginError:  # Its entry stands, and the report does without its audio.
            continue
        for name, waveform in waveforms.items():
            clip = Clip(
                frontend=entry.title, words=entry.hypotheses[0][name], audio=f"{len(clips)}.wav"
            )
            levelled = waveform / abs(waveform).max(initial=1e-9) * _PEAK
            write_audio(index.parent / clip.audio, levelled[None], references.track.rate, bits=16)
            clips[name, entry.file_name] = clip
    examples = (
        Example(utterance=name, hearings=(clips[name, a.file_name], clips[name, b.file_name]))
        for name, (a, b) in chosen
        if {(name, a.file_name), (name, b.file_name)} <= clips.keys()
    )
    storage.save(index, Examples(examples=tuple(examples)))
