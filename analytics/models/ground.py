import math
from functools import cached_property

import numpy as np
from django.db import models

from analytics.core.arrays import Array
from analytics.ground import homography
from analytics.ground.homography import Homography


class Plan(models.Model):
    """A picture of the site from above, north up. The demo has its own, since it is another place."""

    is_demo = models.BooleanField(unique=True)
    picture = models.BinaryField()  # JPEG
    width = models.FloatField()  # metres; the bottom left corner is the ground's origin
    height = models.FloatField()


class Calibration(models.Model):
    """Points that tie a camera's picture to the ground."""

    camera = models.OneToOneField("analytics.Camera", models.CASCADE, related_name="calibration")
    points = models.JSONField()  # each has `image` and `ground`
    matrix = models.JSONField()  # the entries of the homography that was fitted to them
    on_plan = models.BooleanField(default=True)  # otherwise its metres have an origin of their own
    seen_until = models.DateTimeField(null=True)  # the end of the camera's footage when it was saved
    since = models.DateTimeField(null=True)  # before this, the camera had another view
    turned_at = models.DateTimeField(null=True)
    # The views that it had before: each one's `matrix`, `on_plan`, and `since` and `until` in Unix time.
    earlier = models.JSONField(default=list)

    @property
    def stale(self) -> bool:
        return self.turned_at is not None

    @cached_property
    def homography(self) -> Homography:
        since = self.since.timestamp() if self.since else -math.inf
        until = self.turned_at.timestamp() if self.turned_at else math.inf
        return Homography(tuple(self.matrix), (since, until))

    def grounds(self, on_plan: bool = False) -> tuple[Homography, ...]:
        """One for each view that the camera has had, or only for those on the plan."""
        earlier = (
            Homography(tuple(it["matrix"]), (it["since"] or -math.inf, it["until"]))
            for it in self.earlier
            if it["on_plan"] or not on_plan
        )
        return (*earlier, self.homography) if self.on_plan or not on_plan else ()

    @property
    def pairs(self) -> tuple[Array, Array]:
        image, ground = (np.array([it[name] for it in self.points], float) for name in ("image", "ground"))
        return image, ground

    @property
    def errors(self) -> Array:
        return homography.errors(self.homography, *self.pairs)
