"""Every way in which the demo's camera differs from a user's. `cameras/demo.py` generates its footage."""

from django.db import models

from analytics.core.errors import InputError
from analytics.models.site import Site

# For rows that have a camera. The demo's footage comes after uploads, and is left alone by retention; its
# alarms stand in for live ones on the wall, and are listed last.
OF_DEMO, DEMO_LAST = models.Q(camera__is_demo=True), "camera__is_demo"
REAL_CAMERAS = models.Q(is_demo=False)


class MaybeDemo(models.Model):
    is_demo = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def caveat(self) -> str:
        """Shown beside its name, whatever that is changed to."""
        return "Generated" if self.is_demo else ""

    @property
    def takes_video(self) -> bool:
        return not self.is_demo

    def require_takes_video(self) -> None:
        if self.is_demo:
            raise InputError("The demo holds only generated footage. Add a camera of your own for this.")

    def note_removal(self) -> None:
        """So that the next start does not bring the demo back."""
        if self.is_demo:
            Site.objects.update(demo_removed=True)
