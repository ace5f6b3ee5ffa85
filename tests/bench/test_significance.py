import numpy as np
import pytest
import scipy.stats

from arraybench.bench.results.significance import Rates, holm


def rates(errors, words=200):
    errors = np.array(errors, float)[:, None]
    return Rates.of(errors, np.full_like(errors, words))


def test_with_equal_speakers_it_is_the_paired_t_test(random):
    errors = random.poisson(random.uniform(5, 40, (2, 12)))
    theirs = scipy.stats.ttest_rel(*errors / 2)
    ours = rates(errors)
    assert ours.p_values(np.array([0]), np.array([1]))[0] == pytest.approx(theirs.pvalue)
    gap = ours.difference(0, 1)
    assert (gap.low, gap.high) == pytest.approx(tuple(theirs.confidence_interval()))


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
