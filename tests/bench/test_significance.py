import numpy as np
import pytest
import scipy.stats

from arraybench.bench.results.significance import Rates, holm


def rates(errors, words=200):
    errors = np.array(errors, float)[:, None]
    return Rates.of(errors, np.full_like(errors, words))


def test_with_equal_speakers_a_wers_interval_is_students(random):
    errors = random.poisson(random.uniform(5, 40, (1, 12)))
    ours = rates(errors).wer(0)
    theirs = scipy.stats.ttest_1samp(errors[0] / 2, 0).confidence_interval()
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs))


def test_the_interval_of_a_reduction_covers_the_truth(random):
    covered = []
    for _ in range(1000):
        expected = 60 * random.lognormal(0, 0.6, 10) * random.lognormal(0, 0.15, (2, 10))
        gain = rates(random.poisson(expected * [[1], [0.7]]), words=850).reduction(0, 1)
        covered.append(gain.low < 30 < gain.high)
    assert 0.93 < np.mean(covered) < 0.98


def test_holm_steps_down():
    assert holm(np.array([0.04, 0.012, 0.016, 0.03])).tolist() == [False, True, True, False]


@pytest.mark.parametrize("speakers", [10, 30])
def test_equal_systems_are_seldom_called_different(speakers):
    random, wrong = np.random.default_rng(speakers), []
    for _ in range(400):
        expected = (
            14 * random.lognormal(0, 0.6, speakers) * random.lognormal(0, 0.15, (20, speakers))
        )
        wrong.append(rates(random.poisson(expected)).pairwise(range(20)).any())
    assert np.mean(wrong) <= 0.05


def test_a_clear_gain_is_found_among_twenty_entries_with_ten_speakers(random):
    errors = random.poisson(np.full((20, 10), 200))
    errors[0] //= 2
    beats = rates(errors, words=2000).pairwise(range(20))
    assert beats[0, 1:].all()
    assert not beats[1:].any()


def test_one_error_from_each_of_two_speakers_or_from_one_alone_proves_nothing():
    assert not rates([[5, 5], [4, 4]]).pairwise([0, 1]).any()
    assert not rates([[90], [1]]).pairwise([0, 1]).any()
