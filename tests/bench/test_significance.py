import numpy as np
import pytest
import scipy.special
import scipy.stats

from arraybench.bench.results.gain import gain_db, shifted_rates
from arraybench.bench.results.significance import PairedTest, Rates, reduction


def rates(errors, words=200):
    errors = np.array(errors, float)
    return Rates.of(range(errors.shape[-1]), errors, np.full_like(errors, words))


def test_with_equal_speakers_a_wers_interval_is_students(random):
    errors = random.poisson(random.uniform(5, 40, 12))
    ours, theirs = rates(errors).wer, scipy.stats.ttest_1samp(errors / 2, 0).confidence_interval()
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs))


def test_the_interval_of_a_reduction_covers_the_truth_and_agrees_with_the_verdict(random):
    covered = []
    for _ in range(1000):
        expected = 60 * random.lognormal(0, 0.6, 10) * random.lognormal(0, 0.15, (2, 10))
        pair = rates(random.poisson(expected * [[1], [0.8]]), words=850)
        cut, test = reduction(pair[0], pair[1]), PairedTest.of(pair[0], pair[1])
        assert (cut.low > 0) == (test.signs > 0) == (test.p_value < 0.05 and cut.value > 0)
        covered.append(cut.low < 20 < cut.high)
    assert 0.93 < np.mean(covered) < 0.98


@pytest.mark.parametrize("speakers", [10, 30])
def test_equal_systems_are_called_different_at_most_once_in_twenty(random, speakers):
    shared = 14 * random.lognormal(0, 0.6, (8000, speakers))
    pair = rates(random.poisson(shared * random.lognormal(0, 0.15, (2, 8000, speakers))))
    assert 0.02 < PairedTest.of(pair[0], pair[1]).signs.astype(bool).mean() <= 0.05


def test_one_error_from_each_of_two_speakers_or_from_one_alone_proves_nothing():
    assert not PairedTest.of(rates([5, 5]), rates([4, 4])).signs
    assert not PairedTest.of(rates([90]), rates([1])).signs


def test_tracks_weigh_alike_and_a_shared_speaker_leaves_both():
    words = np.array([100.0, 100])
    tracks = Rates.of("ab", np.array([10, 30]), words), Rates.of("bc", np.array([0, 4]), words / 10)
    mean = Rates.mean(tracks)
    assert (mean.speakers, mean.whole) == (tuple("abc"), 20)
    assert mean.without == pytest.approx([(30 + 20) / 2, (10 + 40) / 2, (20 + 0) / 2])


class Simulation:
    """Speakers whose errors follow curves of their own, none of which is the fitted kind."""

    def __init__(self, random, snrs=(-10, 20)):
        self.random, self.speaker = random, np.arange(2000) % 20
        self.snrs, self.words = random.uniform(*snrs, 2000), random.integers(1, 8, 2000)
        self.floors = 0.03 * random.lognormal(0, 0.7, 20)
        self.middles = random.normal(-6, 2, 20)

    def errors(self, decibels):
        steep = scipy.special.ndtr((self.middles[self.speaker] - self.snrs - decibels) / 5)
        return self.random.binomial(self.words, self.floors[self.speaker] + 0.7 * steep)

    def gain(self, decibels):
        baseline, errors = self.errors(0), self.errors(decibels)
        shifted = shifted_rates(range(20), self.speaker, self.snrs, self.words, baseline)
        words = np.bincount(self.speaker, self.words)
        pair = [
            Rates.of(range(20), np.bincount(self.speaker, e), words) for e in (baseline, errors)
        ]
        return shifted and gain_db(shifted, pair[1]), PairedTest.of(*pair).signs


@pytest.mark.parametrize("truth", [-3, 0.4, 6])
def test_a_known_gain_is_read_and_its_interval_agrees_with_the_verdict(random, truth):
    results = [Simulation(random).gain(truth) for _ in range(40)]
    assert np.mean([gain.value for gain, _ in results]) == pytest.approx(truth, abs=0.25)
    assert np.mean([gain.low < truth < gain.high for gain, _ in results]) >= 0.85
    assert all(sign == int(gain.low > 0) - int(gain.high < 0) for gain, sign in results)


def test_a_gain_beyond_the_curve_is_a_lower_bound_and_one_snr_gives_none(random):
    gain, _ = Simulation(random).gain(60)
    assert gain.value == gain.high == np.inf
    assert 5 < gain.low <= 15
    assert Simulation(random, snrs=(5, 5)).gain(3)[0] is None
