import numpy as np
import pytest
from scipy import stats

from analytics.learning.volumes import Expectation, History, describe_count

TAIL = 0.5 / (24 * 3 * 2)  # half an alarm a day, over three classes


def history(weeks, seed=0):
    """An office road, an uneven footpath that is dead at night, and a trickle."""
    random, hours = np.random.default_rng(seed), np.arange(weeks * 7 * 24)
    weekend, daytime = hours // 24 % 7 >= 5, (hours % 24 >= 7) & (hours % 24 < 19)
    road = np.where(daytime & ~weekend, 200, 20)
    path = daytime * 30 * random.gamma(25, 1 / 25, len(hours))
    counts = random.poisson(np.stack([road, path, np.full(len(hours), 0.3)], axis=1)).astype(float)
    return History(counts, np.ones(len(hours)), hours % 24 + 24 * weekend, hours // 24)


def is_unusual(history, index):
    low, high = history.expected(index).band(TAIL)
    return ((history.counts[index] < low) | (history.counts[index] > high)).tolist()


def test_the_band_is_that_of_the_negative_binomial():
    mean, shape = np.array([0.05, 3, 40, 5000]), np.array([0.5, 10, 20, 90])
    reference = [stats.nbinom.ppf(each, shape, shape / (shape + mean)) for each in (TAIL, 1 - TAIL)]
    assert Expectation(mean, shape).band(TAIL).tolist() == np.array(reference).tolist()


@pytest.mark.parametrize("weeks", [3, 8])
def test_normal_hours_stay_within_the_budget(weeks):
    normal = history(weeks)
    assert sum(sum(is_unusual(normal, index)) for index in range(len(normal.counts))) <= 0.5 * 7 * weeks


def test_a_count_is_judged_for_its_hour_and_kind_of_day():
    weeks, monday_noon, monday_night, saturday_noon = history(4), 12, 2, 5 * 24 + 12
    weeks.counts[[monday_noon, monday_night, saturday_noon], 0] = 20, 200, 200
    assert [is_unusual(weeks, index)[0] for index in (monday_noon, monday_night, saturday_noon)] == [True] * 3


def test_an_hour_is_not_judged_without_like_days_or_without_footage():
    week = history(1)
    assert week.expected(12) and not week.expected(5 * 24 + 12)
    weeks = history(4)
    weeks.watched[[12, 13]], weeks.counts[[12, 13], 0] = (0.1, 0.6), (20, 120)
    assert weeks.expected(12) is None
    assert not is_unusual(weeks, 13)[0]


def test_only_a_dead_hour_of_a_busy_class_is_normally_empty():
    empty = history(4).normally_empty(0.5)
    assert empty[2].tolist() == [False, True, False]
    assert not empty[[6, 12, 19]].any()
    assert not history(1).normally_empty(0.5)[24:].any()


def test_counts_in_words():
    assert describe_count(60, 20) == "60 in this hour, three times the usual 20"
    assert describe_count(5, 20) == "5 in this hour, a quarter of the usual 20"
    assert describe_count(0, 20) == "None in this hour, when about 20 are usual"
