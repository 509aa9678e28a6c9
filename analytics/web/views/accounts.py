"""Signing in and out, and one's own password."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from analytics.accounts import access, attempts, setup
from analytics.accounts.people import change_password
from analytics.models.accounts import Role
from analytics.web.forms.people import PASSWORD_HELP


class SignInForm(AuthenticationForm):
    refusal: attempts.TooMany | None = None

    def clean(self) -> dict[str, Any]:
        if self.errors or not self.request:
            return self.cleaned_data
        try:
            attempts.count(self.request, self.cleaned_data["username"])
        except attempts.TooMany as refusal:
            self.refusal = refusal
            self.add_error(None, str(refusal))
            return self.cleaned_data
        super().clean()
        attempts.succeeded(self.request, self.cleaned_data["username"])
        return self.cleaned_data


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "accounts/sign_in.html"
    extra_context = {"setup_needed": setup.needed}

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.refusal:
            response.status_code, response["Retry-After"] = 429, form.refusal.seconds
        return response


def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """Stands in for the Django admin's own form, which has no limit. Strangers are sent to ours."""
    access.require(request, Role.ADMIN)
    return redirect("admin:index")


def password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(access.require(request), request.POST or None)
    form.fields["new_password1"].help_text, form.fields["new_password2"].help_text = PASSWORD_HELP, ""
    if form.is_bound:
        attempts.count(request, form.user.get_username())
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    change_password(request, form)
    messages.success(request, "Your password was changed, and you are signed out everywhere else.")
    return redirect("home")


urlpatterns = [
    path("sign-in", SignIn.as_view(), name="sign-in"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("password", password, name="password"),
    path("admin/login/", admin_sign_in),
]
