import pytest
from hypothesis import given
from hypothesis import strategies as st

from arraybench.errors import UserError
from arraybench.transcripts import Label, read_transcripts, spoken_words, write_mlf

CLEAN = {"a1": ("eins", "fünf"), "a2": (), "a3": ("3",)}


@pytest.mark.parametrize(
    "text",
    [
        "a1 eins fünf\na2\na3 3\n",
        "\ufeffa1\teins  fünf \r\n\r\na2\r\na3 3",
        "a1 EINS FÜNF\na2\na3 3\n",
        "a1 <s> eins fu\u0308nf </s>\na2 sil\na3 3\n",
        'My digits;\n;\nID;Text\na1;"eins fünf"\na2;\na3;3\n',
        "a1 \u201eEins\u201c, fünf.\na2 ...\na3 3?\n",
        ";; a remark\n<s> eins fünf </s> (a1)\n (a2)\n3(a3 -512)\n",
        "a1 eins fünf\nid text\na2\na3 3\nid text\n",
        "My digits\nid text\na1 eins fünf\na2\na3 3\n",
        "ann,eins fünf,a1\nspeaker,text,id\nann,,a2\nbob,3,a3\n",
        "a1\teins\tfünf\na2\na3\t3\n",
        'id,text\na1,"eins\nfünf"\na2,\na3,3\n',
        "a1,eins fünf\na2,\nid,text\na3,3\n",
        "# a remark\nutt_id,words\na1,eins fünf\na2,\na3,3\n",
        '#!MLF!#\n"*/a1.lab"\nsil\neins\nsp\nfünf\n.\n"*/a2.lab"\n.\n"*/a3.lab"\n3\n.\n',
        '#!MLF!#\r\n"C:/my files/a1.rec"\r\n0 10 eins -5.5\r\n10 20 f\\303\\274nf -1e3\r\n///\r\n'
        "0 20 zwei\r\n.\r\n\r\n'*/a2.rec'\r\n.\r\n\"a3.rec\"\r\n0 10 3 -2\r\n.",
    ],
)
def test_everyday_variants_read_alike(tmp_path, text):
    (tmp_path / "text").write_bytes(text.encode())
    assert read_transcripts(tmp_path / "text") == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a one\na two\n", "line 2: 'a' comes twice"),
        (b'#!MLF!#\n"a.lab"\none\n"b.lab"\n.\n', "line 2: 'a' lacks its closing line"),
        (b'#!MLF!#\n"a.lab"\none two\n.\n', "line 3: an MLF takes one word"),
        (b'"*/a.lab"\none\n.\n', "#!MLF!#"),
        ("a fünf".encode("cp1252"), "not UTF-8"),
        (b"a\tone two\tann\nb\tsix\tbob\n", "line 1: there is a column besides"),
        (b"a,one,ann\nb,six,bob\n", "line 1: there is a column besides"),
        (b"a one two 0.93\nb six 0.5\n", "line 1: there is a column besides"),
        (b"id,ref,hyp\na,one,two\n", "only one column"),
        (b"id,speaker\na,ann\n", "needs a column named text"),
        (b"one (a)\ntwo (b)\nsix\n", "line 3: a line of trn"),
        (b"{ oh / zero } (a)\n", "alternatives"),
        (b'#!MLF!#\n"a.lab"\n0 10 w -3.5 one\n.\n', "keep only the words"),
        (b"\n\n", "no transcripts"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_transcripts(tmp_path / "text")


@given(st.lists(st.text("ab3ü'\"\\.-", min_size=1), max_size=5))
def test_any_words_survive_an_mlf(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "round-trip.mlf"
    write_mlf(path, {"my.id": [Label(word, 0, 0.1, -3.0) for word in words]})
    assert read_transcripts(path) == {"my.id": spoken_words(words)}


@given(st.text("aü3 .,'-<s>/()!"))
def test_words_are_normalised_once_and_for_all(text):
    assert spoken_words(spoken_words([text])) == spoken_words([text])


def test_marks_inside_a_word_stay():
    assert spoken_words(["'Don\u2019t' x-ray, 2.5 - (um)"]) == ("don't", "x-ray", "2.5", "(um)")
