"""How many of each class pass in an hour, against the same hour on like days."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from analytics.arrays import Array
from analytics.learning.reasons import compared

LIKE_DAYS = 4  # needed before an hour is judged
WATCHED = 0.5  # the least share of an hour that must have been seen


@dataclass(frozen=True)
class Expectation:
    """A negative binomial for each class's count in one hour."""

    mean: Array
    shape: Array

    def band(self, tail: float) -> tuple[Array, Array]:
        """The fewest and the most that are normal, if each end may be passed with this chance."""
        chance = self.shape / (self.shape + self.mean)
        low, high = (np.ceil(special.nbdtrik(each, self.shape, chance)) for each in (tail, 1 - tail))
        return low, high


@dataclass(frozen=True)
class History:
    """Hour after hour at one camera, on the site's clock."""

    counts: Array  # (hours, classes)
    watched: Array  # the share of each hour that was analysed
    hour: Array  # of the day
    weekend: Array
    day: Array  # a number for the date

    def expected(self, index: int) -> Expectation | None:
        """From the other like days. None until there are enough of them, and for an hour hardly watched."""
        like = self._like(index)
        if like.sum() < LIKE_DAYS or self.watched[index] < WATCHED:
            return None
        total = self.counts[like].sum(axis=0) + 0.5
        mean = total / self.watched[like].sum() * self.watched[index]
        # Days differ from one another, and the usual rate is itself only estimated.
        return Expectation(mean, 1 / (self._unevenness * (1 + 1 / like.sum()) + 1 / total))

    def normally_empty(self, index: int, alarms_a_day: float) -> Array:
        """For each class, whether like days saw none of it around this hour.

        The hours around are widened until the history itself would have kept within the budget.
        """
        days = len(np.unique(self.day[self._seen]))
        if self._like(index).sum() >= LIKE_DAYS and alarms_a_day > 0:
            for reach in (1, 2, 3):
                if self._loners(reach) <= alarms_a_day * days:
                    unused = self.counts[self._like(index, reach)].sum(axis=0) == 0
                    return np.asarray(unused & (self.counts.sum(axis=0) >= days))
        return np.zeros(self.counts.shape[1], bool)

    @cached_property
    def _seen(self) -> Array:
        return self.watched >= WATCHED

    def _like(self, index: int, reach: int = 0) -> Array:
        apart = np.abs((self.hour - self.hour[index] + 12) % 24 - 12)
        same = (apart <= reach) & (self.weekend == self.weekend[index])
        return np.asarray(self._seen & same & (self.day != self.day[index]))

    def _loners(self, reach: int) -> int:
        """How often a class passed in an hour that all the other days call empty."""
        judged = (
            index for index in np.flatnonzero(self._seen).tolist() if self._like(index).sum() >= LIKE_DAYS - 1
        )
        regular = self.counts.sum(axis=0) >= len(np.unique(self.day[self._seen]))
        return sum(
            int(
                (
                    regular & (self.counts[index] > 0) & ~self.counts[self._like(index, reach)].any(axis=0)
                ).sum()
            )
            for index in judged
        )

    @cached_property
    def _unevenness(self) -> Array:
        """For each class, the squared share by which an hour varies from day to day beyond pure chance."""
        slots = (self.hour + 24 * self.weekend)[self._seen]
        counts, watched = self.counts[self._seen], self.watched[self._seen, None]
        together = slots[:, None] == slots
        means, days = together @ counts / (together @ watched) * watched, together.sum(axis=1)[:, None]
        # A mean of each hour's own estimate would follow the quiet hours, and sums follow one wild hour:
        # so sum, with each hour's part capped.
        excess = (counts - means) ** 2 * days / np.maximum(days - 1, 1) - means
        excess = np.minimum(excess, 0.25 * means**2 + 10 * means)
        return np.asarray(np.maximum((excess * (days > 1)).sum(axis=0) / ((means**2).sum(axis=0) + 1), 0.01))


def odd_count(count: int, usual: float) -> str:
    if not count:
        return f"None in this hour, when about {usual:.0f} are usual"
    if usual < 1:
        return f"{count} in this hour, when hardly any are usual"
    return f"{count} in this hour, {compared(count / usual)} the usual {usual:.0f}"
