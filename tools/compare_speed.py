"""Time arraybench beside its peers, on the same input and in one run, on one core.

    python tools/compare_speed.py --speech arabic

HTK's and Kaldi's programs are used where they are on the PATH, and pb_bss where it can be imported.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import typer
from peer_recipes import Htk, Kaldi
from threadpoolctl import threadpool_limits

from arraybench import bench
from arraybench.bench.cli.terminal import print_table
from arraybench.frontends.beamforming import covariances, guided, masks, weights
from arraybench.recognizer.scoring import score
from arraybench.transcripts import read_transcripts

Row = tuple[str, str, float, tuple[float, ...], str]
"""The work, the peer, its seconds, ours as a function and perhaps as a command, and a note."""


def cpu_seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The least of some runs, with the programs that they start."""

    def now() -> float:
        return time.process_time() + os.times().children_user + os.times().children_system

    def once() -> float:
        start = now()
        work()
        return now() - start

    return min(once() for _ in range(repeats))


def both_ways(command: str, function: Callable[..., Any], *files: Path) -> tuple[float, float]:
    """Our seconds as a Python function, and as a whole process."""
    arguments = ["arraybench", command, *map(str, files), "--jobs", "1"]
    return (
        cpu_seconds(lambda: function(*files, jobs=1), 2),
        cpu_seconds(lambda: subprocess.run(arguments, check=True, capture_output=True), 2),
    )


def recognizers(folder: Path, with_training: bool) -> list[Row]:
    for part in "train", "test":
        bench.compute_features(folder / f"{part}.scp", folder / f"{part}-features")
    training, test = (folder / f"{part}-features" / "features.scp" for part in ("train", "test"))
    words, model, ours = folder / "words.mlf", folder / "ours.mmf", folder / "ours.mlf"
    said = read_transcripts(words)

    def wer(hypotheses: dict[str, tuple[str, ...]]) -> str:
        return f"{score({name: said[name] for name in hypotheses}, hypotheses).wer:.1f} %"

    trained = both_ways("train", bench.train_models, training, words, model)
    decoded = both_ways("decode", bench.decode_files, model, test, ours)
    heard, rows = read_transcripts(ours), []
    if shutil.which("HVite"):
        htk = Htk(folder / "htk", training, test, said)
        seconds = cpu_seconds(lambda: htk.decode(model))
        same = sum(heard[name] == theirs for name, theirs in htk.hypotheses().items())
        rows.append(
            ("Decoding", "HVite", seconds, decoded, f"same words in {same} of {len(heard)}")
        )
        if with_training:
            seconds = cpu_seconds(htk.train)
            htk.decode(htk.model)
            rows.append(
                (
                    "Training",
                    "HTK",
                    seconds,
                    trained,
                    f"WER {wer(htk.hypotheses())}, ours {wer(heard)}",
                )
            )
    if shutil.which("gmm-est") and with_training:
        kaldi = Kaldi(folder / "kaldi", training, test, said)
        rows.append(("Training", "Kaldi", cpu_seconds(kaldi.train), trained, ""))
        seconds = cpu_seconds(kaldi.decode)
        rows.append(
            ("Decoding", "Kaldi, with a beam", seconds, decoded, f"WER {wer(kaldi.hypotheses())}")
        )
    return rows


def beamformers() -> list[Row]:
    """From spectra and a mask to the output, for one utterance at a time."""
    from pb_bss.distribution import CACGMMTrainer
    from pb_bss.extraction import beamformer as theirs

    spectra = guided.STFT.analyse(next(bench.samples()).mixture)
    mask, expected = (
        masks.presence(spectra.mean(axis=0)),
        np.ones((1, spectra.shape[2], 4), np.complex64),
    )
    by_bin, both = spectra.transpose(2, 0, 1).copy(), np.stack([mask.T, 1 - mask.T], axis=1)

    def our(method: Callable[..., Any]) -> Any:
        speech, noise = (covariances.covariance(spectra, m) for m in (mask, 1 - mask))
        return covariances.apply(method(speech, covariances.loaded(noise, 1e-3)), spectra)

    def their(method: Callable[..., Any]) -> Any:
        speech, noise = (
            theirs.get_power_spectral_density_matrix(by_bin, both[:, n]) for n in (0, 1)
        )
        return theirs.apply_beamforming_vector(method(speech, noise), by_bin)

    def talker(speech: Any, noise: Any) -> Any:
        return weights.transfer_function(speech, noise, expected, guided.TRUST)

    pairs: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
        "MVDR": (
            lambda: their(theirs.get_mvdr_vector_souden),
            lambda: our(lambda s, n: weights.mvdr(n, talker(s, n))),
        ),
        "GEV": (
            lambda: their(
                lambda s, n: theirs.blind_analytic_normalization(theirs.get_gev_vector(s, n), n)
            ),
            lambda: our(lambda s, n: weights.gev(s, n, expected)),
        ),
        "Wiener filter": (
            lambda: their(theirs.get_wmwf_vector),
            lambda: our(lambda s, n: weights.wiener(s, n, talker(s, n), 1)),
        ),
        "Spatial mixture": (
            lambda: CACGMMTrainer().fit_predict(
                by_bin.swapaxes(1, 2), both.clip(0.01, 0.99), iterations=5
            ),
            lambda: masks.spatial_mixture(spectra, mask, iterations=5),
        ),
    }
    notes = dict(zip(pairs, differences(spectra, mask, pairs["Spatial mixture"]), strict=True))
    return [
        (name, "pb_bss", cpu_seconds(a, 20), (cpu_seconds(b, 20),), f"differs by {notes[name]:.0e}")
        for name, (a, b) in pairs.items()
    ]


def differences(spectra: Any, mask: Any, mixtures: tuple[Callable[[], Any], ...]) -> list[float]:
    """Of the same four methods from pb_bss's results, given the same statistics. Relative RMS."""
    from pb_bss.extraction import beamformer as theirs

    speech, noise = (covariances.covariance(spectra, m)[0] for m in (mask, 1 - mask))
    noise, ones = covariances.loaded(noise, 1e-3), np.ones(noise.shape[:-1], np.complex64)
    talker = weights.transfer_function(speech, noise, ones, 0)
    talker = talker / talker[:, :1]  # pb_bss aims at the first channel's speech.
    rank_one = speech[:, :1, :1] * talker[:, :, None] * talker[:, None].conj()
    gev = theirs.blind_analytic_normalization(theirs.get_gev_vector(speech, noise), noise)
    pairs = (
        (theirs.get_mvdr_vector_souden(rank_one, noise, 0), weights.mvdr(noise, talker)),
        # Its GEV has any phase, and lacks the factor of 1 / √M.
        (abs(gev) / np.sqrt(len(spectra)), abs(weights.gev(speech, noise, ones))),
        (theirs.get_wmwf_vector(rank_one, noise, 0), weights.wiener(rank_one, noise, talker, 1)),
        (mixtures[0]()[:, 0].T, mixtures[1]()),
    )
    return [float(np.linalg.norm(a - b) / np.linalg.norm(a)) for a, b in pairs]


def main(speech: str = "synthetic", size: str = "paper", training: bool = True) -> None:
    """Print the CPU time of each peer and of arraybench."""
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        folder = Path(scratch, "corpus")
        bench.generate(folder, speech=speech, size=size, format="htk")
        rows = recognizers(folder, training)
        rows += beamformers() if find_spec("pb_bss") else []

    def cells(peer: float, ours: tuple[float, ...]) -> list[str]:
        pairs = [cell for seconds in ours for cell in (f"{seconds:.3g}", f"{peer / seconds:.1f}")]
        return [f"{peer:.3g}", *pairs, "", ""][:5]

    print_table(
        ("Work", "Peer", "Peer (s)", "Function (s)", "Ratio", "Command (s)", "Ratio", "Note"),
        [(work, peer, *cells(seconds, ours), note) for work, peer, seconds, ours, note in rows],
        text_columns=2,
    )


if __name__ == "__main__":
    typer.run(main)
