from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arraybench.errors import UserError
from arraybench.recognizer.alignment import Aligner
from arraybench.recognizer.decoding import Decoder
from arraybench.recognizer.expectation import Statistics
from arraybench.recognizer.mmf import format_mmf
from arraybench.recognizer.reestimation import Example
from arraybench.recognizer.training import SCHEDULE, train
from arraybench.transcripts import spoken_words

VOCABULARY = ("ja", "nein", "fünf")


def utterances(seed, count, silence=1.0, offset=0.0):
    """Each word is a curve of its own through four columns, said at a random pace."""
    random = np.random.default_rng(seed)

    def said(word):
        phases = np.linspace(0, 4, random.integers(24, 45))[:, None] * [1, 2, 3, 1.5]
        curve = 5 * np.sin(phases + 2 * VOCABULARY.index(word)) + [8, 0, 0, 0]
        return curve + random.normal(size=curve.shape)

    examples = []
    for _ in range(count):
        words = tuple(random.choice(VOCABULARY, random.integers(1, 4)).tolist())
        lead, tail = silence * random.normal(size=(2, 30, 4))
        features = np.vstack([lead, *map(said, words), tail]) + offset
        examples.append(Example(features.astype(np.float32), words))
    return examples


def recognized(models, example):
    return spoken_words(label.name for label in Decoder(models).decode(example.features))


@pytest.fixture(scope="module")
def training():
    return train(utterances(0, 60))


def test_the_models_have_auroras_shape(training):
    models = training.models
    shapes = {
        n: [len(models.mixtures[s].weights) for s in h.states] for n, h in models.hmms.items()
    }
    assert shapes == {**{word: [3] * 16 for word in VOCABULARY}, "sil": [6] * 3, "sp": [6]}
    assert models.hmms["sp"].states == models.hmms["sil"].states[1:2]


def test_unseen_utterances_are_recognized(training):
    assert all(recognized(training.models, new) == new.words for new in utterances(1, 20))


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_the_likelihood_never_falls_between_splits(seed):
    history = train(utterances(seed, 25)).log_likelihoods
    for stage in np.split(history, np.cumsum([stage.passes for stage in SCHEDULE])[:-1]):
        assert (np.diff(stage) > -1e-5).all()


def test_threads_do_not_change_the_models():
    examples = utterances(2, 700)
    assert format_mmf(train(examples, jobs=1).models) == format_mmf(train(examples, jobs=2).models)


def test_a_large_offset_costs_no_precision(training):
    shifted = train(utterances(0, 60, offset=3000.0))
    assert shifted.log_likelihoods[-1] == pytest.approx(training.log_likelihoods[-1], abs=0.01)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_scale_of_the_features_makes_no_difference(training, scale):
    scaled = train([Example(scale * e.features, e.words) for e in utterances(0, 60)])
    wanted = training.log_likelihoods[-1] - 4 * np.log(scale)
    assert scaled.log_likelihoods[-1] == pytest.approx(wanted, abs=0.01)


def test_a_column_that_was_constant_in_training_has_no_say():
    def with_column(examples, value):
        return [Example(np.insert(e.features, 0, value, axis=1), e.words) for e in examples]

    models = train(with_column(utterances(0, 60), 0.1)).models
    assert all(recognized(models, new) == new.words for new in with_column(utterances(1, 20), 9))


def test_features_beyond_single_precision_are_refused(training):
    huge = [Example(1e25 * e.features, e.words) for e in utterances(0, 9)]
    with pytest.raises(UserError, match="Scale them down"):
        train(huge)
    with pytest.raises(UserError, match="too extreme"):
        recognized(training.models, huge[0])


def test_digital_silence_and_a_constant_column_give_finite_models():
    examples = [
        Example(np.pad(example.features, ((0, 0), (0, 1))), example.words)
        for example in utterances(3, 30, silence=0)
    ]
    models = train(examples).models
    assert np.isfinite(models.transition_table).all()
    assert all(
        np.isfinite([m.means, m.log_normalisers[:, None] + m.means]).all() for m in models.mixtures
    )
    assert recognized(models, examples[0]) == examples[0].words


def test_short_utterances_are_left_out_of_training_and_deleted_in_decoding():
    short = [Example(np.ones((frames, 4), np.float32), ("ja",)) for frames in (0, 12)]
    training = train([*short, *utterances(0, 20)])
    assert training.left_out == 2
    assert [recognized(training.models, example) for example in short] == [(), ()]


def test_a_wrong_transcript_is_still_aligned():
    examples = utterances(4, 40)
    mistaken = Example(100 * examples[0].features[:60], ("ja", "ja", "nein"))
    assert train([mistaken, *examples]).left_out == 0


def test_a_word_without_usable_data_is_named():
    with pytest.raises(UserError, match="Cannot train vielleicht"):
        train([Example(np.ones((5, 4)), ("vielleicht",)), *utterances(0, 5)])


def test_bands_give_the_models_of_the_whole_trellis(monkeypatch):
    noise = np.random.default_rng(5).normal  # So much that alignments have rivals.
    examples = [
        Example(e.features + noise(0, 4, e.features.shape), e.words) for e in utterances(5, 60)
    ]
    banded = train(examples).models
    add = Statistics.add

    def add_whole(statistics, utterance, *models):
        utterance.forget_course()
        add(statistics, utterance, *models)

    monkeypatch.setattr(Statistics, "add", add_whole)
    for ours, whole in zip(banded.mixtures, train(examples).models.mixtures, strict=True):
        np.testing.assert_allclose(ours.means, whole.means, atol=0.01)


@given(st.integers(10, 10_000))
def test_forced_alignment_passes_through_the_transcripts_states_in_order(training, seed):
    (example,), hmms = utterances(seed, 1), training.models.hmms
    states = Aligner(training.models).states(example.features, example.words)
    spoken = ~np.isin(states, hmms["sil"].states)
    assert not spoken[np.r_[:28, -28:0]].any()
    assert spoken[32:-32].mean() > 0.9
    visited = [state for state, _ in groupby(states[spoken])]
    wanted = iter([state for word in example.words for state in hmms[word].states])
    assert all(state in wanted for state in visited)
