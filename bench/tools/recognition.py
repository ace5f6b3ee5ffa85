"""Training and decoding, on lists of feature files."""

from pathlib import Path

from arraybench.arrays import Floats
from arraybench.bench.tools.feature_files import Location, locate_features, read_features
from arraybench.bench.workers.cores import job_count
from arraybench.bench.workers.threads import map_items
from arraybench.errors import UserError, listing
from arraybench.files import check_not_an_input
from arraybench.progress import Progress, silent
from arraybench.recognizer.decoding import Decoder
from arraybench.recognizer.mmf import read_kind, read_mmf, write_mmf
from arraybench.recognizer.parameter_files import Parameters
from arraybench.recognizer.parameter_kinds import USER, Kind, convert
from arraybench.recognizer.reestimation import Example
from arraybench.recognizer.training import Training, train
from arraybench.transcripts import Label, read_transcripts, respelled_ids, write_mlf


def train_models(
    features: str | Path,
    transcripts: str | Path,
    model: str | Path,
    *,
    deltas: bool | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Training:
    """Train on features and their transcripts, and write a text MMF.

    Args:
        features: A list of feature files, a Kaldi archive, or a list of offsets into archives.
        deltas: Whether to add the first and second derivatives. By default, they are added to
            HTK files whose kind says that they have none.
    """
    locations = locate_features(Path(features))
    files = {name: file for name, (file, _) in locations.items()}
    words = respelled_ids(read_transcripts(Path(transcripts)), files, files)
    if missing := [name for name in files if name not in words]:
        raise UserError(f"{transcripts} has no transcript for: {listing(missing)}.")
    check_not_an_input(Path(model), [Path(features), Path(transcripts), *files.values()])

    stored = {name: read_features(*location) for name, location in locations.items()}
    first = max(stored.values(), key=lambda parameters: len(parameters.features) > 0)
    kind, columns = first.kind, first.features.shape[1]
    if deltas is None:
        deltas = kind.base != USER.base and not kind.derivatives
    target = kind.with_derivatives() if deltas else kind
    examples = []
    for name, (matrix, _, its_kind) in stored.items():
        if len(matrix) and (its_kind, matrix.shape[1]) != (kind, columns):
            raise UserError(
                f"{files[name]} has {matrix.shape[1]} columns of kind {its_kind} for '{name}', but "
                f"the first file has {columns} of {kind}. Train on one kind of features."
            )
        matrix = matrix.reshape(len(matrix), columns)  # Kaldi's empty matrices have no columns.
        examples.append(Example(convert(matrix, kind, target), words[name]))
    training = train(examples, jobs=job_count(jobs), progress=progress)
    write_mmf(Path(model), training.models, target)
    return training


def decode_files(
    model: str | Path,
    features: str | Path,
    output: str | Path,
    *,
    jobs: int | None = None,
    progress: Progress = silent,
) -> dict[str, list[Label]]:
    """Decode features into an MLF. An utterance too short for any word gets no labels."""
    models, kind = read_mmf(Path(model)), read_kind(Path(model))
    decoder, locations = Decoder(models), locate_features(Path(features))
    files = (file for file, _ in locations.values())
    check_not_an_input(Path(output), [Path(model), Path(features), *files])

    def decode(location: Location) -> list[Label]:
        stored = read_features(*location)
        if not len(stored.features):
            return []
        try:
            return decoder.decode(_as_kind(stored, kind, models.columns), stored.period)
        except UserError as error:
            raise UserError(f"{location[0]}: {error}") from None

    labels = dict(map_items(decode, locations, jobs, "Decoding", progress))
    write_mlf(Path(output), labels)
    return labels


def _as_kind(stored: Parameters, kind: Kind, columns: int) -> Floats:
    """Where either side's kind is USER, only the number of columns can be compared."""
    if kind == USER or (stored.kind == USER and stored.features.shape[1] == columns):
        return stored.features
    return convert(stored.features, stored.kind, kind)
