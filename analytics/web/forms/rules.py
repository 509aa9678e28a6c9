"""The form for a notification rule."""

from typing import Any

from django import forms
from django.db import transaction

from analytics.accounts.encryption import encrypt
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.models.alarms import KINDS
from analytics.models.notifications import Channel, Outcome, Rule
from analytics.notifications import mqtt_state, webhook
from analytics.notifications.delivery import CHANNELS, waiting
from analytics.web.forms.fields import cameras_field
from analytics.web.forms.schedules import ScheduleField


class RuleForm(forms.ModelForm[Rule]):
    address = forms.CharField(max_length=2000, required=False)
    cameras = cameras_field("Only these cameras")
    kinds = forms.MultipleChoiceField(
        label="Kinds of alarm",
        choices=list(KINDS.items()),
        initial=list(KINDS),
        widget=forms.CheckboxSelectMultiple,
    )
    schedule = ScheduleField(label="When")

    class Meta:
        model = Rule
        fields = [
            *("name", "channel", "all_cameras", "cameras", "kinds", "schedule"),
            *("with_picture", "with_clearing", "with_uploads", "enabled"),
        ]
        widgets = {"channel": forms.RadioSelect}
        labels = {
            "channel": "Send by",
            "all_cameras": "Every camera, also those added later",
            "with_picture": "Send the picture too",
            "with_clearing": "Also say when an alarm clears",
            "with_uploads": "Also for alarms found in uploaded footage and the demo",
            "enabled": "This rule is on",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        field = self.fields["address"]
        field.required = not self.instance.id
        field.widget.attrs |= {"autocomplete": "off", "spellcheck": "false"}
        if self.instance.id:
            field.help_text = f"Leave it empty to keep the stored one ({self.instance.target})."

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not data.get("all_cameras") and not data.get("cameras") and "cameras" not in self.errors:
            self.add_error("cameras", "Choose at least one camera.")
        try:
            if "channel" in data and "address" in data:
                self._take_address(data["channel"], data["address"])
        except InputError as error:
            self.add_error("address", str(error))
        return data

    def _take_address(self, channel: str, address: str) -> None:
        if not address:
            if channel != self.instance.channel:
                raise InputError("Another way of sending needs another address.")
            return
        target = CHANNELS[channel].target(address)
        if (
            channel == Channel.MQTT
            and Rule.objects.filter(target=target).exclude(id=self.instance.id).exists()
        ):
            raise InputError("Another rule publishes there already. End this address with another prefix.")
        self.instance.target, self.instance.sealed_address = target, encrypt(address)
        self.instance.sealed_secret = self.instance.sealed_secret or encrypt(webhook.new_secret())

    @transaction.atomic
    def save(self, commit: bool = True) -> Rule:
        rule = super().save(commit)
        if not rule.enabled:
            waiting().filter(rule=rule).update(status=Outcome.SKIPPED, error="The rule was switched off.")
        if rule.channel == Channel.MQTT:
            mqtt_state.keep.request()
        events.publish("notifications")
        return rule
