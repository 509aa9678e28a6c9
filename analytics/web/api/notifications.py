import json
from datetime import datetime
from enum import StrEnum
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.accounts.encryption import decrypt
from analytics.models.accounts import Role
from analytics.models.notifications import Channel, Delivery, Event, Outcome, Rule
from analytics.notifications import rules
from analytics.notifications.mail import Account
from analytics.tracks.labels import LabelChoice, LabelsOut
from analytics.vision.records import Kind
from analytics.web.api.people import CameraChoice, CamerasOut
from analytics.web.forms.mail import MailForm
from analytics.web.forms.rules import RuleForm, saved_account
from analytics.web.forms.schedules import Periods
from analytics.web.forms.validation import filled

router = Router(tags=["Notifications"])


class RuleOptions(Schema):
    name: str = ""
    channel: Channel = Channel.APPRISE
    kinds: list[Kind] = list(Kind)
    schedule: Periods = []
    with_picture: bool = True
    with_clearing: bool = False
    with_uploads: bool = False
    cooldown_minutes: float | None = Field(None, description="Null is 5 for email and Apprise, otherwise 0")
    takes_arming: bool = Field(False, description="Obey commands from the MQTT broker to arm and disarm")
    enabled: bool = True


class RuleChange(RuleOptions, CameraChoice, LabelChoice):
    address: str = Field("", description="Stored encrypted, and never given back")
    email: Account | None = Field(None, description="In place of `address`, for the channel `email`")


class RuleIn(RuleChange):
    name: str
    channel: Channel


class RuleOut(RuleOptions, CamerasOut, LabelsOut):
    target: str = Field(description="What may be shown of the address")
    snoozed_until: datetime | None


class SecretOut(Schema):
    secret: str


class SnoozeIn(Schema):
    minutes: int = Field(ge=0, le=rules.MAX_SNOOZE, description="0 wakes the rule")


# The document's `Outcome` is a preview's.
DeliveryStatus = StrEnum("DeliveryStatus", Outcome.names)  # type: ignore[misc]


class DeliveryOut(Schema):
    id: int
    key: UUID = Field(description="The `id` in the notice itself")
    rule_id: int
    alarm_id: int | None
    event: Event
    status: DeliveryStatus
    tries: int
    held_back: int = Field(description="Alike alarms that the cooldown held back before this one")
    error: str
    created_at: datetime
    sent_at: datetime | None
    next_try: datetime | None


def _save(rule: Rule | None, body: RuleChange) -> Rule:
    changes = body.model_dump(mode="json", exclude_unset=True)
    if "schedule" in changes:
        changes["schedule"] = json.dumps(body.schedule)
    if "labels" in changes:
        changes["labels"] = body.chosen
    if account := body.email or (rule and saved_account(rule)):
        changes |= {f"email-{name}": value for name, value in MailForm.values(account.model_dump()).items()}
    return filled(RuleForm, changes, instance=rule).save()


def _rule(request: HttpRequest, rule_id: int) -> Rule:
    access.require(request, Role.ADMIN)
    return get_object_or_404(Rule, id=rule_id)


@router.get("/rules", response=list[RuleOut])
@paginate
def list_rules(request: HttpRequest) -> QuerySet[Rule]:
    access.require(request, Role.ADMIN)
    return Rule.objects.prefetch_related("cameras")


@router.post("/rules", response={201: RuleOut})
def create_rule(request: HttpRequest, body: RuleIn) -> Status[Rule]:
    access.require(request, Role.ADMIN)
    return Status(201, _save(None, body))


@router.get("/rules/{int:rule_id}", response=RuleOut)
def get_rule(request: HttpRequest, rule_id: int) -> Rule:
    return _rule(request, rule_id)


@router.patch("/rules/{int:rule_id}", response=RuleOut)
def change_rule(request: HttpRequest, rule_id: int, body: RuleChange) -> Rule:
    """Changes the fields that are sent."""
    return _save(_rule(request, rule_id), body)


@router.delete("/rules/{int:rule_id}", response={204: None})
def delete_rule(request: HttpRequest, rule_id: int) -> Status[None]:
    rules.delete(_rule(request, rule_id))
    return Status(204, None)


@router.get("/rules/{int:rule_id}/secret", response=SecretOut)
def get_secret(request: HttpRequest, rule_id: int) -> SecretOut:
    """The secret that signs a webhook."""
    return SecretOut(secret=decrypt(_rule(request, rule_id).sealed_secret))


@router.post("/rules/{int:rule_id}/snooze", response=RuleOut)
def snooze_rule(request: HttpRequest, rule_id: int, body: SnoozeIn) -> Rule:
    rule = _rule(request, rule_id)
    rules.snooze(rule, body.minutes)
    return rule


@router.post("/rules/{int:rule_id}/test", response={202: DeliveryOut})
def test_rule(request: HttpRequest, rule_id: int) -> Status[Delivery]:
    """Queues a test notice, which is tried once. Its delivery says how that went."""
    return Status(202, rules.test(_rule(request, rule_id)))


@router.get("/deliveries", response=list[DeliveryOut])
@paginate
def list_deliveries(
    request: HttpRequest, rule: int | None = None, status: DeliveryStatus | None = None
) -> QuerySet[Delivery]:
    """The history, newest first."""
    access.require(request, Role.ADMIN)
    rows = Delivery.objects.all() if rule is None else _rule(request, rule).deliveries.all()
    return rows.filter(status=status) if status else rows


@router.get("/deliveries/{int:delivery_id}", response=DeliveryOut)
def get_delivery(request: HttpRequest, delivery_id: int) -> Delivery:
    access.require(request, Role.ADMIN)
    return get_object_or_404(Delivery, id=delivery_id)


@router.post("/deliveries/{int:delivery_id}/retry", response={202: DeliveryOut})
def retry_delivery(request: HttpRequest, delivery_id: int) -> Status[Delivery]:
    delivery = get_delivery(request, delivery_id)
    rules.retry(delivery)
    return Status(202, delivery)
