"""The form for a notification rule."""

from contextlib import suppress
from typing import Any

from django import forms
from django.db import transaction

from analytics.accounts.encryption import decrypt, encrypt
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.models.alarms import KINDS
from analytics.models.notifications import Channel, Rule
from analytics.notifications import matching, mqtt_state, webhook
from analytics.notifications.delivery import CHANNELS, skip, waiting
from analytics.notifications.mail import Account
from analytics.web.forms.fields import cameras_field
from analytics.web.forms.labels import LabelsField
from analytics.web.forms.mail import MailForm
from analytics.web.forms.schedules import ScheduleField


def saved_account(rule: Rule) -> Account | None:
    with suppress(InputError):  # encrypted under another key, so it has to be typed again
        if rule.id and rule.channel == Channel.EMAIL:
            return Account.model_validate_json(decrypt(rule.sealed_address))
    return None


class RuleForm(forms.ModelForm[Rule]):
    address = forms.CharField(max_length=2000, required=False)
    cameras = cameras_field("Only these cameras")
    kinds = forms.MultipleChoiceField(
        label="Kinds of alarm",
        choices=list(KINDS.items()),
        initial=list(KINDS),
        widget=forms.CheckboxSelectMultiple,
    )
    labels = LabelsField(
        help_text="With none ticked, all. Alarms that are not about a moving object always pass."
    )
    schedule = ScheduleField(label="When")

    class Meta:
        model = Rule
        fields = [
            *("name", "channel", "all_cameras", "cameras", "kinds", "labels", "schedule", "cooldown_minutes"),
            *("with_picture", "with_clearing", "with_uploads", "takes_arming", "enabled"),
        ]
        widgets = {
            "channel": forms.RadioSelect,
            "cooldown_minutes": forms.NumberInput({"placeholder": "Usual"}),
        }
        labels = {
            "channel": "Send by",
            "all_cameras": "Every camera, also those added later",
            "with_picture": "Send the picture too",
            "with_clearing": "Also say when an alarm clears",
            "with_uploads": "Also for alarms found in uploaded footage and the demo",
            "cooldown_minutes": "Cooldown in minutes",
            "takes_arming": "Whoever can publish to this broker may arm and disarm the site",
            "enabled": "This rule is on",
        }
        help_texts = {
            "cooldown_minutes": "After a notice, alike alarms are gathered into one for this long. "
            "Usually 5 for email, chat and push, and 0 for webhooks and MQTT."
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        field, saved = self.fields["address"], saved_account(self.instance)
        field.widget.attrs |= {"autocomplete": "off", "spellcheck": "false"}
        if self.instance.id and self.instance.channel != Channel.EMAIL:
            field.help_text = f"Leave it empty to keep the stored one ({self.instance.target})."
        self.mail = MailForm(self.data if self.data.get("channel") == Channel.EMAIL else None, saved)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not data.get("all_cameras") and not data.get("cameras") and "cameras" not in self.errors:
            self.add_error("cameras", "Choose at least one camera.")
        try:
            if self.mail.is_bound:
                self._take_mail_account()
            elif "channel" in data and "address" in data:
                self._take_address(data["channel"], data["address"])
        except InputError as error:
            self.add_error("address", str(error))
        return data

    def _take_mail_account(self) -> None:
        for name, problems in self.mail.errors.items():
            raise forms.ValidationError(f"{self.mail[name].label}: {problems[0]}")
        self._take_address(Channel.EMAIL, self.mail.address())

    def _take_address(self, channel: str, address: str) -> None:
        if not address:
            if not self.instance.id or channel != self.instance.channel:
                raise InputError("This way of sending needs an address.")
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
            skip(waiting().filter(rule=rule), "The rule was switched off.")
        matching.follow_cooldown(rule)
        if rule.channel == Channel.MQTT:
            mqtt_state.keep.request()
        events.publish("notifications")
        return rule
