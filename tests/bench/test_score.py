"""`score` on transcripts as other tools write them."""

import re
import shutil
import subprocess

import pytest

from arraybench.recognizer.scoring import count_errors


@pytest.fixture
def score(cli, here):
    def run(reference, hypothesis, *options):
        (here / "ref").write_text(reference)
        (here / "hyp").write_text(hypothesis)
        return cli("score", "ref", "hyp", "--json", *options)

    return run


def counts(outcome):
    return [outcome.json[key] for key in ("words", "substitutions", "deletions", "insertions")]


def test_trn_is_aligned_as_sclite_does_and_other_files_as_htk_does(score):
    said, heard = "a b c d e", "x y z a b"
    assert counts(score(f"{said} (u1)", f"{heard} (U1)")) == [5, 0, 3, 3]
    said, heard = "a b c", "x y a"
    assert counts(score(f"{said} (u1)", f"{heard} (u1)")) == [3, 3, 0, 0]
    assert counts(score(f"u1 {said}", f"u1 {heard}")) == [3, 0, 2, 2]
    assert counts(score(f"u1 {said}", f"u1 {heard}", "--alignment", "sclite")) == [3, 3, 0, 0]


@pytest.mark.skipif(not shutil.which("sctk"), reason="NIST's SCTK is not installed")
def test_random_pairs_get_sclites_counts(score, random):
    pairs = [[random.choice([*"abc"], random.integers(10)) for _ in "rh"] for _ in range(1000)]
    sides = ("".join(f"{' '.join(p[k])} (s-{n:04})\n" for n, p in enumerate(pairs)) for k in (0, 1))
    total = counts(score(*sides))
    command = ["sctk", "sclite", "-r", "ref", "-h", "hyp", "-i", "spu_id", "-o", "pra", "stdout"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    theirs = [[*map(int, row.split())] for row in re.findall(r"#I\) \d+ (.*)", report)]
    assert [[*vars(count_errors(*pair, "sclite")).values()][1:] for pair in pairs] == theirs
    assert total[1:] == [sum(column) for column in zip(*theirs, strict=True)]


def test_punctuation_is_no_error(score):
    assert counts(score("a one two\nb six", "a One, two.\nb Six?")) == [3, 0, 0, 0]


@pytest.mark.parametrize(
    "texts",
    [
        ("one two three\nfour five", "one two\nfour five"),
        ("Yes, one, more.\nNo thanks!", "yes one\nno thanks"),
        ("1 2 3\n4 5", "1 2\n4 5"),
    ],
)
def test_sentences_without_ids_need_to_be_declared(score, texts):
    score(*texts).refuses("--no-ids")
    assert counts(score(*texts, "--no-ids")) == [5, 0, 1, 0]


def test_ids_may_be_words_if_declared(score):
    assert counts(score("ann one\nbob two", "bob two\nann six", "--ids")) == [2, 1, 0, 0]
    score("one\ntwo", "one", "--no-ids").refuses("2 lines")


def test_an_mlf_may_have_one_name_in_several_folders(score):
    reference = '#!MLF!#\n"data/s1/take.lab"\none\n.\n"data/s2/take.lab"\ntwo\n.\n'
    hypothesis = '#!MLF!#\n"out/s2/take.rec"\nsix\n.\n"out/s1/take.rec"\none\n.\n'
    assert counts(score(reference, hypothesis)) == [2, 1, 0, 0]
    score(reference, hypothesis.replace("s2", "s3")).refuses("No hypothesis for: data/s2/take")
