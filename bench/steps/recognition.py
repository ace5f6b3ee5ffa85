"""Training and decoding, on lists of feature files."""

from pathlib import Path

from arraybench.bench.cores import job_count
from arraybench.bench.steps.feature_files import read_features
from arraybench.bench.steps.threads import map_items
from arraybench.errors import UserError, listing
from arraybench.files import check_not_an_input
from arraybench.lists import read_list
from arraybench.progress import Progress, silent
from arraybench.recognizer.decoding import Decoder
from arraybench.recognizer.mmf import read_mmf, write_mmf
from arraybench.recognizer.reestimation import Example
from arraybench.recognizer.training import Training, train
from arraybench.transcripts import Label, read_transcripts, respelled_ids, write_mlf


def train_models(
    features: str | Path,
    transcripts: str | Path,
    model: str | Path,
    *,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Training:
    """Train on a list of feature files and their Kaldi text or MLF, and write a text MMF."""
    files = read_list(Path(features))
    words = respelled_ids(read_transcripts(Path(transcripts)), files)
    if missing := [name for name in files if name not in words]:
        raise UserError(f"{transcripts} has no transcript for: {listing(missing)}.")
    check_not_an_input(Path(model), [Path(features), Path(transcripts), *files.values()])

    examples = [Example(read_features(path)[0], words[name]) for name, path in files.items()]
    columns = examples[0].features.shape[1]
    for path, example in zip(files.values(), examples, strict=True):
        if example.features.shape[1] != columns:
            raise UserError(
                f"{path} has {example.features.shape[1]} columns, but the list's first file has "
                f"{columns}. Train on one kind of features."
            )
    training = train(examples, jobs=job_count(jobs), progress=progress)
    write_mmf(Path(model), training.models)
    return training


def decode_files(
    model: str | Path,
    features: str | Path,
    output: str | Path,
    *,
    jobs: int | None = None,
    progress: Progress = silent,
) -> dict[str, list[Label]]:
    """Decode a list of feature files into an MLF. A file too short for any word gets no labels."""
    decoder, files = Decoder(read_mmf(Path(model))), read_list(Path(features))
    check_not_an_input(Path(output), [Path(model), Path(features), *files.values()])

    def decode(path: Path) -> list[Label]:
        matrix, period = read_features(path)
        try:
            return decoder.decode(matrix, period)
        except UserError as error:
            raise UserError(f"{path}: {error}") from None

    labels = dict(map_items(decode, files, jobs, "Decoding", progress))
    write_mlf(Path(output), labels)
    return labels
