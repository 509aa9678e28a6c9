from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from analytics.accounts import access, tokens
from analytics.models.accounts import Role, User
from analytics.web.forms.people import PersonForm, TokenForm


def index(request: HttpRequest) -> HttpResponse:
    access.require(request, Role.ADMIN)
    people, holders = (
        users.prefetch_related("cameras") for users in (User.objects.people(), tokens.holders())
    )
    return render(request, "people/index.html", {"people": people, "holders": holders})


def edit(request: HttpRequest, user_id: int | None = None) -> HttpResponse:
    me = access.require(request, Role.ADMIN)
    person = None if user_id is None else get_object_or_404(User.objects.people(), id=user_id)
    title = f"Change {person}" if person else "Add a person"
    form = PersonForm(request.POST or None, instance=person)
    if not form.is_valid():
        return render(request, "people/form.html", {"form": form, "title": title, "action": "Save"})
    person = form.save()
    if person == me:
        update_session_auth_hash(request, person)
    messages.success(request, f"{person} was saved.")
    return redirect("home" if person == me and not person.is_admin else "users")


@never_cache
def new_token(request: HttpRequest) -> HttpResponse:
    access.require(request, Role.ADMIN)
    form = TokenForm(request.POST or None)
    if form.is_valid():
        return render(request, "people/token.html", {"secret": form.issue(), "holder": form.instance})
    return render(
        request, "people/form.html", {"form": form, "title": "New API token", "action": "Create token"}
    )


@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    access.require(request, Role.ADMIN)
    holder = get_object_or_404(tokens.holders(), id=token_id)
    tokens.revoke(holder)
    messages.success(request, f"The token {holder} no longer works.")
    return redirect("users")


urlpatterns = [
    path("people/", index, name="users"),
    path("people/new", edit, name="user-create"),
    path("people/<int:user_id>", edit, name="user"),
    path("people/tokens/new", new_token, name="token-create"),
    path("people/tokens/<int:token_id>/revoke", revoke, name="token-revoke"),
]
