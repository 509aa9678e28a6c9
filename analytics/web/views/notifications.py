from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from ninja import Schema

from analytics.accounts import access
from analytics.accounts.encryption import decrypt
from analytics.models.accounts import Role
from analytics.models.notifications import Channel, Delivery, Rule
from analytics.models.site import Arming
from analytics.notifications import rules
from analytics.web.forms.rules import RuleForm
from analytics.web.forms.validation import parse

SNOOZES = {30: "30 minutes", 120: "2 hours", 480: "8 hours", 1440: "A day", 10080: "A week"}


class Snooze(Schema):
    minutes: int


def _rule(request: HttpRequest, rule_id: int) -> Rule:
    access.require(request, Role.ADMIN)
    return get_object_or_404(Rule, id=rule_id)


def index(request: HttpRequest) -> HttpResponse:
    access.require(request, Role.ADMIN)
    history = Paginator(rules.history(), 25).get_page(request.GET.get("page"))
    context = {
        "rules": rules.listed(),
        "history": history,
        "snoozes": SNOOZES,
        "armings": Arming.objects.all()[:10],
    }
    return render(request, "notifications/index.html", context)


@never_cache
def edit(request: HttpRequest, rule_id: int | None = None) -> HttpResponse:
    access.require(request, Role.ADMIN)
    rule = None if rule_id is None else _rule(request, rule_id)
    was_webhook = rule is not None and rule.channel == Channel.WEBHOOK
    form = RuleForm(request.POST or None, instance=rule)
    if not form.is_valid():
        return render(request, "notifications/rule.html", {"form": form, "rule": rule, "signs": was_webhook})
    rule = form.save()
    messages.success(request, f"{rule} was saved. Send a test to see that it arrives.")
    if rule.channel == Channel.WEBHOOK and not was_webhook:
        messages.info(request, "The secret that signs this webhook is on the rule's own page.")
    return redirect("notifications")


@never_cache
def secret(request: HttpRequest, rule_id: int) -> HttpResponse:
    return render(
        request, "notifications/secret.html", {"secret": decrypt(_rule(request, rule_id).sealed_secret)}
    )


@require_POST
def snooze(request: HttpRequest, rule_id: int) -> HttpResponse:
    rule = _rule(request, rule_id)
    rules.snooze(rule, parse(Snooze, request.POST).minutes)
    return HttpResponse(status=204, headers={"HX-Trigger": "refresh"})


@require_POST
def test(request: HttpRequest, rule_id: int) -> HttpResponse:
    rules.test(_rule(request, rule_id))
    return HttpResponse(status=204, headers={"HX-Trigger": "refresh"})


@require_POST
def retry(request: HttpRequest, delivery_id: int) -> HttpResponse:
    access.require(request, Role.ADMIN)
    rules.retry(get_object_or_404(Delivery, id=delivery_id))
    return HttpResponse(status=204, headers={"HX-Trigger": "refresh"})


@require_POST
def delete(request: HttpRequest, rule_id: int) -> HttpResponse:
    rule = _rule(request, rule_id)
    rules.delete(rule)
    messages.success(request, f"{rule} was removed.")
    return redirect("notifications")


urlpatterns = [
    path("notifications/", index, name="notifications"),
    path("notifications/new", edit, name="rule-create"),
    path("notifications/<int:rule_id>", edit, name="rule"),
    path("notifications/<int:rule_id>/secret", secret, name="rule-secret"),
    path("notifications/<int:rule_id>/snooze", snooze, name="rule-snooze"),
    path("notifications/<int:rule_id>/test", test, name="rule-test"),
    path("notifications/<int:rule_id>/delete", delete, name="rule-delete"),
    path("notifications/history/<int:delivery_id>/retry", retry, name="delivery-retry"),
]
