"""The benchmark's training and decoding, as recipes for HTK's and Kaldi's programs."""

import os
import subprocess
from pathlib import Path

from arraybench.bench.tools.archives import write_archive
from arraybench.bench.tools.feature_files import read_features
from arraybench.lists import read_list
from arraybench.recognizer.mmf import write_mmf
from arraybench.recognizer.reestimation import Example
from arraybench.recognizer.training import SCHEDULE, WORD_STATES, flat_start
from arraybench.transcripts import Words, read_transcripts, write_word_mlf

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Recipe:
    """Works in a folder of its own. What the constructor prepares is not timed."""

    def __init__(self, folder: Path, training: Path, test: Path, said: dict[str, Words]) -> None:
        folder.mkdir()
        self.folder, self.said = folder, said
        self.files = {"train": read_list(training), "test": read_list(test)}
        self.words = sorted({word for words in said.values() for word in words})
        self.prepare()

    def prepare(self) -> None:
        raise NotImplementedError

    def write(self, name: str, *lines: object) -> None:
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines))

    def call(self, command: str) -> None:
        environment = os.environ | _ONE_THREAD
        arguments = command.split()
        done = subprocess.run(arguments, cwd=self.folder, env=environment, capture_output=True)
        if done.returncode:
            raise RuntimeError(f"{command}: {done.stderr.decode()[-1000:]}")


class Htk(Recipe):
    """The same start, topology and 16 passes, with AURORA's usual pruning."""

    @property
    def model(self) -> Path:
        return self.folder / "model.mmf"

    def prepare(self) -> None:
        for part, files in self.files.items():
            self.write(f"{part}.scp", *files.values())
        texts = {name: self.said[name] for name in self.files["train"]}
        examples = [Example(read_features(self.files["train"][n])[0], texts[n]) for n in texts]
        write_mmf(self.model, flat_start(examples))
        write_word_mlf(self.folder / "0.mlf", {n: ("sil", *w, "sil") for n, w in texts.items()})
        paused = {n: ("sil", *" sp ".join(w).split(), "sil") for n, w in texts.items()}
        write_word_mlf(self.folder / "1.mlf", paused)
        self.write("0.list", *self.words, "sil")
        self.write("1.list", *self.words, "sil", "sp")
        self.write("grammar", f"$word = {' | '.join(self.words)};", "( sil < $word > sil )")
        self.write("dictionary", *sorted([*(f"{w} {w} sp" for w in self.words), "sil sil"]))
        self.call("HParse grammar network")

    def train(self) -> None:
        for index, stage in enumerate(SCHEDULE):
            edits = [f"MU {stage.silence_gaussians} {{sil.state[2-4].mix}}"]
            edits += [f"MU {stage.word_gaussians} {{{w}.state[2-17].mix}}" for w in self.words]
            if index == 1:
                self._add_pause_model()
                edits += ["AT 2 4 0.2 {sil.transP}", "AT 4 2 0.2 {sil.transP}"]
                edits += ["TI silst {sil.state[3],sp.state[2]}"]
            kind = min(index, 1)
            if index:
                self.write("edits", *edits)
                self.call("HHEd -H model.mmf edits 1.list")
            for _ in range(stage.passes):
                self.call(
                    f"HERest -t 250 150 1000 -I {kind}.mlf -S train.scp -H model.mmf {kind}.list"
                )

    def decode(self, model: Path) -> None:
        (self.folder / "decoded.mmf").write_bytes(model.read_bytes())
        self.call("HVite -H decoded.mmf -S test.scp -l * -i out.mlf -w network dictionary 1.list")

    def hypotheses(self) -> dict[str, Words]:
        return read_transcripts(self.folder / "out.mlf")

    def _add_pause_model(self) -> None:
        """Its state is a stand-in, which the tie replaces."""
        state = f"<MEAN> 39 {'0 ' * 39} <VARIANCE> 39 {'1 ' * 39}"
        with self.model.open("a") as file:
            file.write(f'~h "sp" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 {state}')
            file.write("<TRANSP> 3 0 0.7 0.3 0 0.5 0.5 0 0 0 <ENDHMM>\n")


class Kaldi(Recipe):
    """Each word is one phone of 16 states. Kaldi's passes align by Viterbi, with a beam."""

    _SCALES = "--transition-scale=1 --self-loop-scale=1"

    def prepare(self) -> None:
        for part, files in self.files.items():
            matrices = ((name, read_features(path)[0]) for name, path in files.items())
            write_archive(self.folder / f"{part}.ark", matrices)
        numbers = {word: number for number, word in enumerate(self.words, start=1)}
        silence = len(numbers) + 1
        self.write(
            "text",
            *(
                f"{n} {' '.join(str(numbers[w]) for w in self.said[n])}"
                for n in self.files["train"]
            ),
        )
        entries = (_topology(list(numbers.values()), WORD_STATES), _topology([silence], 3))
        self.write("topology", "<Topology>", *entries, "</Topology>")
        # Silence starts and ends an utterance, and may stand between its words.
        arcs = (f"1 {state} {n} {n}" for n in numbers.values() for state in (0, 1))
        self.write(
            "lexicon.txt",
            f"0 1 {silence} 0",
            *arcs,
            *(f"1 2 {n} {n}" for n in numbers.values()),
            f"2 3 {silence} 0",
            3,
        )
        self.call("fstcompile lexicon.txt unsorted.fst")
        self.call("fstarcsort --sort_type=olabel unsorted.fst lexicon.fst")
        self.write(
            "loop.txt", "loop", *(f"{s} 1 {n} {n}" for s in (0, 1) for n in numbers.values()), 1, ""
        )
        self._states = WORD_STATES * len(numbers) + 3

    def train(self) -> None:
        self.call("gmm-init-mono --train-feats=ark:train.ark topology 39 model tree")
        self.call("compile-train-graphs tree model lexicon.fst ark:text ark:graphs")
        self.call("align-equal-compiled ark:graphs ark:train.ark ark:alignments")
        passes = [stage.word_gaussians for stage in SCHEDULE for _ in range(stage.passes)]
        for index, gaussians in enumerate([*passes[1:], passes[-1]]):
            if index:
                self.call(
                    f"gmm-align-compiled {self._SCALES} --acoustic-scale=1 --beam=250 "
                    "--retry-beam=1000 model ark:graphs ark:train.ark ark:alignments"
                )
            self.call("gmm-acc-stats-ali model ark:train.ark ark:alignments sums")
            self.call(f"gmm-est --mix-up={gaussians * self._states} model sums model")
        self.call(
            f"compile-train-graphs-fsts {self._SCALES} tree model lexicon.fst "
            "ark:loop.txt ark,scp:loop.ark,loop.scp"
        )

    def decode(self) -> None:
        graph = (self.folder / "loop.scp").read_text().split()[1]
        self.call(
            f"gmm-decode-faster --acoustic-scale=1 --beam=160 model {graph} ark:test.ark ark,t:out"
        )

    def hypotheses(self) -> dict[str, Words]:
        found = read_transcripts(self.folder / "out")
        return {
            n: tuple(self.words[int(w) - 1] for w in found.get(n, ())) for n in self.files["test"]
        }


def _topology(phones: list[int], states: int) -> str:
    chain = (
        f"<State> {n} <PdfClass> {n} <Transition> {n} 0.6 <Transition> {n + 1} 0.4 </State>"
        for n in range(states)
    )
    return (
        f"<TopologyEntry> <ForPhones> {' '.join(map(str, phones))} </ForPhones> "
        f"{' '.join(chain)} <State> {states} </State> </TopologyEntry>"
    )
