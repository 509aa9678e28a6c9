from django.db import models

from analytics.models.cameras import Camera
from analytics.vision.records import Polygon


class Place(models.Model):
    """A named line or region at which tracks are counted."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="places")
    name = models.CharField(max_length=100)
    points = models.JSONField()  # two for a line, more for a region
    is_arm = models.BooleanField(default=False)  # a line across one arm of a junction
    forward_name = models.CharField(max_length=100, blank=True)  # such as "Northbound"
    backward_name = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = ["name", "id"]
        constraints = [models.UniqueConstraint(fields=["camera", "name"], name="one_place_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_line(self) -> bool:
        return len(self.points) == 2

    @property
    def outline(self) -> Polygon:
        return tuple((x, y) for x, y in self.points)
