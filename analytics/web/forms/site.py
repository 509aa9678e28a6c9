"""Forms for the site's own settings."""

from django import forms

from analytics.analysis.files import dating
from analytics.models.site import Site
from analytics.web.forms.fields import time_zone_field


class SiteForm(forms.ModelForm[Site]):
    time_zone = time_zone_field()

    class Meta:
        model = Site
        fields = ["time_zone"]

    def save(self, commit: bool = True) -> Site:
        dating.set_time_zone(self.instance.time_zone)
        return self.instance
