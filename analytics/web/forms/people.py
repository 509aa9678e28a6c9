"""Forms for people and tokens."""

from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.db import transaction

from analytics.accounts import attempts, tokens
from analytics.accounts.people import keeping_an_admin, sign_out_everywhere
from analytics.models.accounts import Role, User
from analytics.web.forms.fields import cameras_field

PASSWORD_HELP = "At least 8 characters, and not a common one."


ROLES = {
    Role.VIEWER: "Viewer: watches, searches and exports",
    Role.OPERATOR: "Operator: also reviews alarms, uploads footage, draws zones and tunes",
    Role.ADMIN: "Admin: also sets streams, people and notifications, and sees every camera",
}


def password_field(label: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, strip=False, widget=widget, validators=[validate_password], **options)


class AccessForm(forms.ModelForm[User]):
    role = forms.ChoiceField(choices=list(ROLES.items()), initial=Role.VIEWER, widget=forms.RadioSelect)
    all_cameras = forms.BooleanField(
        label="Every camera, also those added later", initial=True, required=False
    )
    cameras = cameras_field("Only these cameras")


class PersonForm(AccessForm):
    password = password_field("Password", help_text=PASSWORD_HELP)
    field_order = ["username", "first_name", "password"]

    class Meta:
        model = User
        fields = ["username", "first_name", "role", "all_cameras", "cameras", "is_active"]
        labels = {"first_name": "Full name (optional)", "is_active": "May sign in"}
        help_texts = {"username": "", "is_active": ""}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.id:
            keep = "Leave it empty to keep the password. A new one signs them out everywhere."
            self.fields["password"] = password_field("New password", required=False, help_text=keep)

    def clean_username(self) -> str:
        username: str = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=username).exclude(id=self.instance.id).exists():
            raise forms.ValidationError("Somebody already has this username.")
        return username

    def save(self, commit: bool = True) -> User:
        with keeping_an_admin():
            if password := self.cleaned_data["password"]:
                self.instance.set_password(password)
                attempts.forgive(self.instance.username)
            if self.instance.id and "is_active" in self.changed_data:
                sign_out_everywhere(
                    self.instance
                )  # or reactivating them would revive a lost device's session
            return super().save(commit)


class TokenForm(AccessForm):
    first_name = forms.CharField(label="Name", max_length=100, help_text="What will use it.")

    class Meta:
        model = User
        fields = ["first_name", "role", "all_cameras", "cameras"]

    @transaction.atomic
    def issue(self) -> str:
        secret = tokens.issue(self.instance)
        self.save()
        return secret
