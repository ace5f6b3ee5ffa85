"""Words from a recognizer plugin. They are costly, so each is kept under its waveform's digest."""

import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from arraybench.arrays import Floats
from arraybench.bench.cache.keys import file_stamp, key
from arraybench.bench.cache.store import Cache, Item
from arraybench.bench.recognizers.plugins import PluginRecognizer
from arraybench.bench.workers.messages import PluginError, Workers
from arraybench.recognizer.normalisation import normalised

_PER_TASK = 2
"""Utterances. A killed run loses no more, and the workers end at nearly the same time."""
_WORDS_PER_SECOND = 5
"""Nobody says more over a whole utterance. Beyond it a recognizer only repeats itself."""


def transcribe(
    recognizer: PluginRecognizer,
    waveforms: Sequence[tuple[str, Floats]],
    rate: int,
    workers: Workers,
    report: Callable[[int, int], None],
) -> dict[str, str]:
    """The normalised words of (id, waveform) pairs. `report` gets the number done, and to do."""
    cache, own = Cache(), recognizer.key
    keys = {name: key(own, rate, hashlib.sha256(x.tobytes()).hexdigest()) for name, x in waveforms}
    kept = ((name, cache.read(keys[name])) for name in keys if own)
    texts = {name: item.facts[0] for name, item in kept if item and _are_unchanged(item.facts[1])}
    missing = [pair for pair in waveforms if pair[0] not in texts]
    step = max(len(missing), 1) if recognizer.all_at_once else _PER_TASK
    groups = [missing[start : start + step] for start in range(0, len(missing), step)]
    tasks = [recognizer.task(group, rate) for group in groups]
    if tasks:
        report(0, len(missing))
    try:
        for number, result in enumerate(workers.map(tasks, recognizer.max_workers)):
            stamps = _stamps(result.files)
            for (name, _), text in zip(groups[number], result.texts, strict=True):
                texts[name] = text
                if own:
                    cache.write(keys[name], Item([text, stamps]))
            report(len(texts) - len(waveforms) + len(missing), len(missing))
    except PluginError as error:
        raise PluginError(
            f"since the recognizer '{recognizer.record.name}' failed {error}"
        ) from None

    def words(name: str, waveform: Floats) -> str:
        most = math.ceil(_WORDS_PER_SECOND * len(waveform) / rate)
        return " ".join(normalised(texts[name], recognizer.record.language).split()[:most])

    return {name: words(name, waveform) for name, waveform in waveforms}


def _stamps(files: Iterable[str | Path]) -> dict[str, list[int]]:
    return {str(file): file_stamp(Path(file)) for file in files if Path(file).exists()}


def _are_unchanged(stamps: dict[str, list[int]]) -> bool:
    return _stamps(stamps) == stamps
