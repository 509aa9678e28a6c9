"""Forms for the site's own settings."""

from contextlib import suppress
from urllib.parse import urlsplit

from django import forms
from django.db import transaction

from analytics.analysis.files import dating
from analytics.ground.units import SpeedUnit
from analytics.maintenance import retention
from analytics.models.maintenance import Retention
from analytics.models.site import Site
from analytics.web.forms.fields import time_zone_field


class SiteUrlField(forms.CharField):
    """Django's `URLField` refuses a host name with no dot, which is usual on a local network."""

    def __init__(self) -> None:
        super().__init__(
            label="The site's address",
            help_text="Notices link to it, so it should open on the phones that get them.",
            max_length=300,
            required=False,
            widget=forms.URLInput,
        )

    def clean(self, value: object) -> str:
        if not (text := str(super().clean(value))):
            return ""
        with suppress(ValueError):
            url = urlsplit(text)
            is_bare = not (url.path.strip("/") or url.query or url.fragment or url.username)
            is_plain = text.isprintable() and " " not in text
            if url.scheme in ("http", "https") and url.hostname and url.port != 0 and is_bare and is_plain:
                return f"{url.scheme}://{url.netloc}"
        raise forms.ValidationError("It looks like http://192.168.1.5:8000 or https://cameras.example.org.")


class SiteForm(forms.ModelForm[Site]):
    url = SiteUrlField()
    time_zone = time_zone_field()
    speed_unit = forms.ChoiceField(label="Speeds in", choices=[(it, it) for it in map(str, SpeedUnit)])

    class Meta:
        model = Site
        fields = ["url", "time_zone", "speed_unit"]

    @transaction.atomic
    def save(self, commit: bool = True) -> Site:
        Site.objects.update(url=self.instance.url, speed_unit=self.instance.speed_unit)
        dating.set_time_zone(self.instance.time_zone)
        return self.instance


class RetentionForm(forms.ModelForm[Retention]):
    class Meta:
        model = Retention
        fields = [
            "tracks_days",
            "paths_days",
            "alarms_days",
            "recordings_days",
            "uploads_days",
            "budget_gb",
            "uploads_for_room",
        ]
        labels = {
            "tracks_days": "Days to keep live tracks",
            "paths_days": "Days to keep expired tracks' paths",
            "alarms_days": "Days to keep live alarms",
            "recordings_days": "Days to keep recordings",
            "uploads_days": "Days to keep uploads",
            "budget_gb": "Disk budget in GB",
            "uploads_for_room": "Also delete the oldest uploads to make room",
        }
        help_texts = {
            "tracks_days": "Their paths stay, for counts and maps.",
            "paths_days": "From the day of the track. Counts and maps go too.",
            "alarms_days": "With their clips and pictures.",
            "recordings_days": "They go first when room is short.",
            "uploads_days": "From the upload; its alarms go too.",
            "budget_gb": "Beyond it, the oldest go first.",
            "uploads_for_room": "Only then do uploads count towards the budget.",
        }
        widgets = {name: forms.NumberInput({"placeholder": "No limit"}) for name in fields[:-1]}

    @transaction.atomic
    def save(self, commit: bool = True) -> Retention:
        retention.tidy.request()
        return super().save(commit)
