import pytest
from hypothesis import given
from hypothesis import strategies as st

from arraybench.errors import UserError
from arraybench.recognizer.scoring import ErrorCounts, align, count_errors, score

strings = st.lists(st.sampled_from("abc"), max_size=8)


@given(strings, strings)
def test_an_alignment_holds_both_strings(reference, hypothesis):
    pairs = align(reference, hypothesis)
    assert [word for word, _ in pairs if word] == reference
    assert [guess for _, guess in pairs if guess] == hypothesis


@given(strings, strings)
def test_each_alignment_is_the_best_by_its_own_costs(reference, hypothesis):
    htk, jiwer = (count_errors(reference, hypothesis, kind) for kind in ("htk", "levenshtein"))
    assert jiwer.errors <= htk.errors
    assert 7 * htk.errors + 3 * htk.substitutions <= 7 * jiwer.errors + 3 * jiwer.substitutions


def test_pauses_and_case_are_ignored():
    assert count_errors(["sil", "DREISSIG"], ["dreißig", "sp"]) == ErrorCounts(words=1)


def test_an_empty_reference_counts_insertions():
    counts = score({"a": []}, {"a": ["one", "two"]})
    assert (counts, counts.wer) == (ErrorCounts(insertions=2), None)


def test_missing_and_surplus_ids_are_named():
    with pytest.raises(UserError, match=r"No hypothesis for: b\. No reference for: c"):
        score({"a": [], "b": []}, {"a": [], "c": []})


def test_impossible_counts_are_refused():
    with pytest.raises(ValueError, match="more substitutions"):
        ErrorCounts(words=1, substitutions=1, deletions=1)
