import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arraybench.errors import UserError
from arraybench.recognizer.mmf import format_mmf, parse_mmf
from arraybench.recognizer.parameter_files import read_parameters, write_parameters
from arraybench.recognizer.parameter_kinds import Kind, convert

TINY = """~o <VecSize> 1 <MFCC_E>
~s "middle" <Mean> 1 0.5 <Variance> 1 2.0
~t "loop" <TransP> 3  0 1 0  0 .6 .4  0 0 0
~h "f\\303\\274nf" <BeginHMM> <NumStates> 3 <State> 2 ~s "middle" ~t "loop" <EndHMM>
~h sil <BeginHMM> <NumStates> 3 <State> 2 ~s "middle" ~t "loop" <EndHMM>
"""


@given(st.integers(0, 1000))
def test_models_survive_an_mmf_exactly(random_models, seed):
    models = random_models(np.random.default_rng(seed), names=("sil", 'fünf "5"'))
    read = parse_mmf(format_mmf(models), "text")
    assert list(read.hmms) == list(models.hmms)
    np.testing.assert_array_equal(read.transition_table, models.transition_table)
    for got, wanted in zip(read.mixtures, models.mixtures, strict=True):
        np.testing.assert_equal(vars(got), vars(wanted))


def test_macros_are_shared_and_stay_so():
    models = parse_mmf(format_mmf(parse_mmf(TINY, "text")), "text")
    assert models.words == ["fünf"]
    assert models.hmms["fünf"].states == models.hmms["sil"].states
    assert models.mixtures[0].variances.tolist() == [[2.0]]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("1 2.0", "1 -2.0", "variances must be above 0"),
        ("1 0.5", "1 nan", "line 2: expected 1 finite numbers"),
        (".6 .4", ".6 .6", "sum to 1"),
        (".6 .4", "1e308 1e308", "sum to 1"),
        ("<TransP> 3", "<TransP> 999999999", "line 3: expected"),
        ('~t "loop" <T', '~t "other" <T', "'loop' is not defined"),
        ("<Variance>", "<InvCovar>", "expected <VARIANCE>"),
    ],
)
def test_a_faulty_mmf_is_named(right, wrong, message):
    with pytest.raises(UserError, match=f"my.mmf.*{message}"):
        parse_mmf(TINY.replace(right, wrong), "my.mmf")


@given(st.integers(0, 50), st.integers(1, 40))
def test_features_survive_a_parameter_file(tmp_path_factory, frames, columns):
    path = tmp_path_factory.getbasetemp() / "round-trip.htk"
    features = np.random.default_rng(frames).normal(size=(frames, columns)).astype(np.float32)
    write_parameters(path, features, 0.0125)
    read, period, _ = read_parameters(path)
    np.testing.assert_array_equal(read, features)
    assert period == 0.0125


def test_a_compressed_file_with_a_checksum(tmp_path):
    header = struct.pack(">iihH", 4 + 2, 100000, 2, 6 | 0o2000 | 0o10000)
    (tmp_path / "a.mfc").write_bytes(header + struct.pack(">ffhhH", 100, 50, -50, 250, 0))
    assert read_parameters(tmp_path / "a.mfc")[0].tolist() == [[0], [3]]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"RIFF" * 20,
        struct.pack(">iihH", 2**31 - 1, 100000, 156, 9),
        struct.pack("<iihHf", 1, 100000, 4, 9, 0),
    ],
)
def test_a_faulty_parameter_file_is_named(tmp_path, content):
    (tmp_path / "a.htk").write_bytes(content)
    with pytest.raises(UserError, match=r"a\.htk is truncated"):
        read_parameters(tmp_path / "a.htk")


def test_derivatives_follow_the_htk_book_and_the_energy_keeps_its_mean():
    static = np.array([[0, 1, 4, 9, 16], [5] * 5], np.float32).T
    features = convert(static, Kind.of_name("MFCC_E"), Kind.of_name("MFCC_E_D_A_Z"))
    assert features[:, :2].T.tolist() == [[-6, -5, -2, 3, 10], [5] * 5]
    np.testing.assert_allclose(features[:, 2], [0.9, 2.2, 4, 4.2, 3.1], rtol=1e-6)
    assert features[2, 4] == pytest.approx((4.2 - 2.2 + 2 * (3.1 - 0.9)) / 10)
