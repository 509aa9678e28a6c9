"""The fields of a rule that sends email."""

import re
from typing import Any

from django import forms
from django.core.validators import RegexValidator, validate_email

from analytics.notifications.mail import Account

SECURITY = {"starttls": "STARTTLS (port 587)", "tls": "TLS (port 465)", "none": "None (port 25)"}


class MailForm(forms.Form):
    prefix = "email"
    use_required_attribute = False  # it is hidden while another channel is chosen

    recipients = forms.CharField(label="To", max_length=1000, help_text="With commas between several.")
    sender = forms.EmailField(label="From")
    host = forms.CharField(
        label="Mail server",
        widget=forms.TextInput({"placeholder": "smtp.example.org"}),
        validators=[
            RegexValidator(
                r"^([\w-]{1,63}\.){0,10}[\w-]{1,63}\Z", "Give only its name, as in smtp.example.org."
            )
        ],
    )
    security = forms.ChoiceField(label="Encryption", choices=list(SECURITY.items()), initial="starttls")
    port = forms.IntegerField(min_value=1, max_value=65535, required=False, help_text="If not the usual one.")
    username = forms.CharField(label="User name", max_length=300, required=False)
    password = forms.CharField(
        max_length=300,
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def __init__(self, data: Any, saved: Account | None) -> None:
        super().__init__(data, initial=self.values(saved.model_dump(exclude={"password"})) if saved else {})
        self.saved = saved
        if saved and saved.password:
            self.fields["password"].help_text = "Leave it empty to keep the stored one."

    @staticmethod
    def values(account: dict[str, Any]) -> dict[str, Any]:
        """An account, or part of one, as it would be typed."""
        return account | ({"recipients": ", ".join(account["recipients"])} if "recipients" in account else {})

    def clean_recipients(self) -> list[str]:
        recipients = re.split(r"[,;\s]+", self.cleaned_data["recipients"].strip(",; "))
        for recipient in recipients:
            validate_email(recipient)
        return recipients

    def clean(self) -> dict[str, Any]:
        data, saved = self.cleaned_data, self.saved
        if self.errors or data["password"] or not data["username"]:
            return data
        # A stored password never goes to another server, or by a less safe way.
        if saved and all(
            data[name] == getattr(saved, name) for name in ("host", "port", "security", "username")
        ):
            return data | {"password": saved.password}
        raise forms.ValidationError({"password": "Enter the password for this server and user name."})

    def address(self) -> str:
        return Account(**self.cleaned_data).model_dump_json()
