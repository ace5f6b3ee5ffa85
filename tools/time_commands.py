"""Time the commands and their Python functions, on small and on large made-up inputs.

    python tools/time_commands.py [plain] [audio] [recognizer] [result]

The words pick groups of rows. A command's time includes starting Python.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from arraybench import bench
from arraybench.audio import write_audio
from arraybench.bench.results import storage
from arraybench.bench.results.entry import Entry
from arraybench.bench.results.official import official_tracks
from arraybench.bench.tools.feature_files import write_features
from arraybench.bench.tracks.references import FILE_NAME, References
from arraybench.corpora.sources import load_speech
from arraybench.recognizer.scoring import ErrorCounts

RESULTS = Path(__file__).parent.parent / "results"
RANDOM = np.random.default_rng(0)

Case = tuple[str, str, Callable[[], object] | None]
"""The input in words, the command, and the same job in Python."""


def plain_cases() -> Iterator[Case]:
    yield "", "--help", None
    yield "", "list", bench.list_frontends
    yield "", "cache", None
    yield "as shipped", "leaderboard", bench.leaderboard
    yield "", "new my-beam", partial(bench.new_frontend, "other-beam")
    yield "", "check my-beam.py", partial(bench.check, "other-beam.py")
    yield "", "inspect car", partial(bench.inspect_environment, "car")
    yield "", "excitation sweep.wav", partial(bench.write_excitation, "other.wav")
    measure = partial(bench.measure_responses, "sweep.wav", "sweep.wav", "ir.wav")
    yield "", "responses sweep.wav sweep.wav ir.wav", measure
    for size in "quick", "paper":
        yield size, f"generate {size} --size {size}", partial(bench.generate, f"{size}2", size=size)


def audio_cases() -> Iterator[Case]:
    recordings = load_speech("synthetic").recordings[:100]
    sizes = (1, 4), (3600, 4), (60, 2), (60, 16)
    for rate, (seconds, microphones) in product((8000, 16000), sizes):
        speech = np.concatenate([recording.load(rate) for recording in recordings])
        audio = RANDOM.standard_normal((microphones, seconds * rate), np.float32) / 300
        write_audio(Path("a.wav"), audio + np.resize(speech / 4, audio.shape[1]), rate, 16)
        about = f"{seconds} s, {microphones} microphones, {rate // 1000} kHz"
        array = f"line:{microphones}:0.04"
        if microphones == 4:
            features = partial(bench.compute_features, "a.wav", "a.npy", channel=0)
            yield about, "features a.wav a.npy --channel 0", features
        for name in "das", "mcafe":
            enhance = partial(bench.enhance, name, "a.wav", "b.wav", array)
            yield about, f"enhance {name} a.wav b.wav --array {array}", enhance
        yield about, f"localize a.wav --array {array}", partial(bench.localize, "a.wav", array)


def recognizer_cases() -> Iterator[Case]:
    for count in 10, 100:
        words = RANDOM.normal(size=(count, 16, 39)).repeat(3, axis=1)
        said = RANDOM.integers(count, size=(1000, 4))
        for number, row in enumerate(said):
            clean = np.pad(np.vstack(list(words[row])), ((40, 40), (0, 0)))
            noisy = (clean + RANDOM.normal(size=clean.shape)).astype(np.float32)
            write_features(Path(f"{number}.htk"), noisy)
        Path("a.scp").write_text("".join(f"{number}.htk\n" for number in range(len(said))))
        rows = (f"{number} w{' w'.join(map(str, row))}\n" for number, row in enumerate(said))
        Path("text").write_text("".join(rows))
        about = f"1,000 utterances, {count} words"
        for command, function in (
            ("train a.scp text a.mmf", bench.train_models),
            ("decode a.mmf a.scp a.mlf", bench.decode_files),
            ("score text a.mlf", bench.score_files),
        ):
            yield about, command, partial(function, *command.split()[1:])


def result_cases() -> Iterator[Case]:
    tracks = official_tracks(RESULTS).items()
    track = next(RESULTS / name for name, one in tracks if one.speech == "arabic")
    references, das = (
        storage.load(track / FILE_NAME, References),
        storage.load(track / "das.json", Entry),
    )
    (heard,) = das.hypotheses
    for count in 3, 300:
        folder = Path(f"board{count}", track.name)
        folder.mkdir(parents=True)
        for name in FILE_NAME, "mono.json":
            shutil.copy(track / name, folder)
        for number in range(1, count):
            lost = RANDOM.random(len(heard)) < 0.03 * RANDOM.random()
            hypotheses = (
                {k: "" if x else v for (k, v), x in zip(heard.items(), lost, strict=True)},
            )
            speakers = references.speaker_counts(hypotheses)
            changes = {
                "frontend": das.frontend.model_copy(update={"name": f"beam{number}"}),
                "hypotheses": hypotheses,
                "speakers": speakers,
                "counts": sum(speakers.values(), ErrorCounts()),
            }
            storage.save(folder / f"beam{number}.json", das.model_copy(update=changes))
        for name in "leaderboard", "verify", "report":
            function = partial(getattr(bench, name), folder.parent)
            yield f"{count} entries", f"{name} {folder.parent}", function
    pair = folder / "beam1.json", folder / "beam2.json"
    yield "", shlex.join(["compare", *map(str, pair)]), partial(bench.compare, *pair)


def seconds(work: Callable[[], object]) -> str:
    start = time.perf_counter()
    work()
    taken = time.perf_counter() - start
    return f"{taken:.2f}" if taken < 10 else f"{taken:.0f}"


def main(words: list[str]) -> None:
    program = shutil.which("arraybench") or sys.exit("arraybench is not on the PATH.")
    print("| Command | Input | Command (s) | Function (s) |\n|---|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for cases in plain_cases, audio_cases, recognizer_cases, result_cases:
            if words and not any(word in cases.__name__ for word in words):
                continue
            for about, command, function in cases():
                name = " ".join(command.split()[: 2 if command.startswith("enhance") else 1])
                arguments = [program, *shlex.split(command)]
                whole = seconds(partial(subprocess.run, arguments, check=True, capture_output=True))
                inside = seconds(function) if function else ""
                print(f"| `{name}` | {about} | {whole} | {inside} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
