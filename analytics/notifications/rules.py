"""What admins do with rules and their history."""

from datetime import timedelta
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from analytics import events
from analytics.accounts.sealing import seal
from analytics.errors import InputError
from analytics.models.alarms import KINDS
from analytics.models.notifications import Channel, Delivery, Event, Outcome, Rule
from analytics.notifications import presence, webhook
from analytics.notifications.courier import CHANNELS, deliver, waiting
from analytics.web.forms import cameras_field
from analytics.web.schedule_field import ScheduleField

LONGEST_SNOOZE = 30 * 24 * 60  # minutes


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
        self.instance.target, self.instance.sealed_address = target, seal(address)
        self.instance.sealed_secret = self.instance.sealed_secret or seal(webhook.new_secret())

    @transaction.atomic
    def save(self, commit: bool = True) -> Rule:
        rule = super().save(commit)
        if not rule.enabled:
            waiting().filter(rule=rule).update(status=Outcome.SKIPPED, error="The rule was switched off.")
        if rule.channel == Channel.MQTT:
            presence.keep.request()
        events.publish("notifications")
        return rule


def listed() -> QuerySet[Rule]:
    """With `last_error`, which is empty if the latest notice that was tried went out."""
    tried = Delivery.objects.filter(rule=OuterRef("id"), tries__gt=0).exclude(status=Outcome.SKIPPED)
    return Rule.objects.annotate(last_error=Subquery(tried.values("error")[:1])).prefetch_related("cameras")


def history() -> QuerySet[Delivery]:
    return Delivery.objects.select_related("rule", "alarm__camera").defer("alarm__camera__picture")


@transaction.atomic
def snooze(rule: Rule, minutes: int) -> None:
    """Zero wakes it."""
    if not 0 <= minutes <= LONGEST_SNOOZE:
        raise InputError("A snooze lasts up to 30 days. For longer, switch the rule off.")
    rule.snoozed_until = timezone.now() + timedelta(minutes=minutes) if minutes else None
    rule.save(update_fields=["snoozed_until"])
    events.publish("notifications")


@transaction.atomic
def test(rule: Rule) -> Delivery:
    _wake()
    return rule.deliveries.create(event=Event.TEST)


@transaction.atomic
def retry(delivery: Delivery) -> None:
    """Try at once what is waiting, or once more what was given up or skipped."""
    unsent = Delivery.objects.filter(id=delivery.id).exclude(status=Outcome.SENT)
    if not unsent.update(status=Outcome.WAITING, due_at=timezone.now()):
        raise InputError("This notice has been sent already.")
    delivery.refresh_from_db()
    _wake()


def delete(rule: Rule) -> None:
    rule.delete()
    events.publish("notifications")


def _wake() -> None:
    deliver.request()
    events.publish("notifications")
