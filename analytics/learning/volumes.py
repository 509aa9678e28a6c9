"""How many of each class pass in an hour, against the same hour on like days."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
from scipy import special

from analytics.core.arrays import Array
from analytics.learning.reasons import compared

LIKE_DAYS = 4  # needed before an hour is checked
WATCHED = 0.5  # the least share of an hour that must have been seen
SLOTS = 48


def slot_of(local: datetime) -> int:
    """The hour of a working day, or 24 more at the weekend."""
    return local.hour + 24 * (local.weekday() >= 5)


@dataclass(frozen=True)
class Expectation:
    """A negative binomial for each class's count in one hour."""

    mean: Array
    shape: Array

    def band(self, tail: float) -> Array:
        """The fewest and the most that are normal, if each end may be passed with this chance."""
        chance = self.shape / (self.shape + self.mean)
        return np.asarray(np.ceil([special.nbdtrik(each, self.shape, chance) for each in (tail, 1 - tail)]))


@dataclass(frozen=True)
class History:
    """Hour after hour at one camera, on the site's clock."""

    counts: Array  # (hours, classes)
    watched: Array  # the share of each hour that was analysed
    slot: Array  # see `slot_of`
    day: Array  # a number for the date

    def expected(self, index: int) -> Expectation | None:
        """From the other like days. None until there are enough of them, and for an hour hardly watched."""
        like = self._seen & (self.slot == self.slot[index]) & (self.day != self.day[index])
        if like.sum() < LIKE_DAYS or self.watched[index] < WATCHED:
            return None
        total = self.counts[like].sum(axis=0) + 0.5
        mean = total / self.watched[like].sum() * self.watched[index]
        # Days differ from one another, and the usual rate is itself only estimated.
        return Expectation(mean, 1 / (self._overdispersion * (1 + 1 / like.sum()) + 1 / total))

    def normally_empty(self, alarms_a_day: float) -> Array:
        """[slot, class] is true where a class in daily use is next to never seen around that hour.

        The hours around are widened until the history itself would have kept within the budget.
        """
        slots = np.arange(SLOTS)[:, None]
        within = (slots == self.slot) & self._seen
        days, totals = within.sum(axis=1)[:, None], within @ self.counts
        daily = self.counts.sum(axis=0) >= max(len(np.unique(self.day[self._seen])), 10)
        apart = np.where(slots // 24 == slots.T // 24, np.abs((slots - slots.T + 12) % 24 - 12), 24)
        for reach in (1, 2, 3):
            around = (apart <= reach) @ totals
            known, spare = daily & (days >= LIKE_DAYS), days // 15  # one intruder must not make it normal
            # Leaving each passer out in turn: these are the ones that would have raised an alarm.
            if totals[known & (around <= spare + 1)].sum() <= alarms_a_day * self._seen.sum() / 24 + 1:
                return np.asarray(known & (around <= spare) & (alarms_a_day > 0))
        return np.zeros_like(totals, bool)

    @cached_property
    def _seen(self) -> Array:
        return self.watched >= WATCHED

    @cached_property
    def _overdispersion(self) -> Array:
        """For each class, the squared share by which an hour varies from day to day beyond pure chance."""
        slots = self.slot[self._seen]
        counts, watched = self.counts[self._seen], self.watched[self._seen, None]
        within = np.arange(SLOTS)[:, None] == slots
        means = (within @ counts)[slots] / (within @ watched)[slots] * watched
        days = within.sum(axis=1)[slots, None]
        # A mean of each hour's own estimate would follow the quiet hours, and sums follow one outlier:
        # so sum, with each hour's part capped.
        excess = (counts - means) ** 2 * days / np.maximum(days - 1, 1) - means
        excess = np.minimum(excess, 0.25 * means**2 + 10 * means)
        return np.asarray(np.maximum((excess * (days > 1)).sum(axis=0) / ((means**2).sum(axis=0) + 1), 0.01))


def describe_count(count: int, usual: float) -> str:
    if not count:
        return f"None in this hour, when about {usual:.0f} are usual"
    if usual < 1:
        return f"{count} in this hour, when hardly any are usual"
    return f"{count} in this hour, {compared(count / usual)} the usual {usual:.0f}"
