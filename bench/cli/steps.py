"""The commands for single steps, from files to files."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arraybench import bench
from arraybench.bench.cli import options
from arraybench.bench.cli.terminal import (
    counts_json,
    percent,
    print_json,
    print_table,
    progress_bar,
)
from arraybench.errors import counted

commands = typer.Typer()

FeatureList = Annotated[
    Path, Argument(help="A list of HTK or .npy feature files, a Kaldi .ark, or its .scp.")
]
Transcripts = Annotated[Path, Argument(help="Kaldi text, sclite's trn, or an MLF.")]
Model = Annotated[Path, Argument(help="An MMF in text form.")]


@commands.command()
def features(
    source: Annotated[Path, Argument(help="An audio file, or a .scp list of them.")],
    target: Annotated[Path, Argument(help="A .npy, .htk or .ark file, or a folder.")],
    kind: Annotated[
        str, Option(help="afe, afe-dropped, afe-static, mfcc, mfcc-static, psf or phonetic.")
    ] = "afe",
    channel: Annotated[int | None, Option(help="The channel to take, from 0.")] = None,
    jobs: options.Jobs = None,
) -> None:
    """Compute the features of audio files."""
    with progress_bar() as progress:
        bench.compute_features(source, target, kind, channel=channel, jobs=jobs, progress=progress)


@commands.command()
def train(
    features: FeatureList,
    transcripts: Transcripts,
    model: Model,
    deltas: Annotated[
        bool | None,
        Option(help="Add two derivatives. By default, to HTK files of a static kind like MFCC_0."),
    ] = None,
    jobs: options.Jobs = None,
) -> None:
    """Train whole-word models by the AURORA recipe."""
    with progress_bar() as progress:
        training = bench.train_models(
            features, transcripts, model, deltas=deltas, jobs=jobs, progress=progress
        )
    print(
        f"Trained {counted(len(training.models.words), 'word')}, to a log likelihood of "
        f"{training.log_likelihoods[-1]:.4f} per frame."
    )
    if training.left_out:
        print(f"Left out {training.left_out} utterances that are shorter than their models.")


@commands.command()
def decode(
    model: Model,
    features: FeatureList,
    output: Annotated[Path, Argument(help="The MLF to write.")],
    jobs: options.Jobs = None,
) -> None:
    """Recognize the words in feature files."""
    with progress_bar() as progress:
        labels = bench.decode_files(model, features, output, jobs=jobs, progress=progress)
    if too_short := sum(not path for path in labels.values()):
        print(f"{too_short} files are too short for any word. Their words will count as deleted.")


@commands.command()
def score(
    reference: Transcripts,
    hypothesis: Transcripts,
    alignment: Annotated[
        str | None, Option(help="htk, sclite or levenshtein. By default sclite for trn, else htk.")
    ] = None,
    ids: Annotated[
        bool | None, Option(help="Whether lines start with an id. If not, they pair up in order.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Count the word errors in a hypothesis file."""
    counts = bench.score_files(reference, hypothesis, alignment, ids=ids)
    if json:
        print_json(counts_json(counts))
    else:
        row = [*map(str, vars(counts).values()), percent(counts.wer)]
        print_table(("Words", "SUB", "DEL", "INS", "WER"), [row], text_columns=0)
