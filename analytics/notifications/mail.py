"""Email over SMTP. A rule's address is its `Account` as JSON."""

import smtplib
import socket
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate
from typing import Literal

from pydantic import BaseModel, Field

from analytics.notifications.notices import TIMEOUT, Notice, NotSent, Refused

PORTS = {"starttls": 587, "tls": 465, "none": 25}


class Account(BaseModel):
    host: str
    port: int | None = Field(None, description="By default 587, 465 or 25, as `security` implies")
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str = ""
    password: str = Field("", repr=False)
    sender: str
    recipients: list[str]


def target(address: str) -> str:
    account = Account.model_validate_json(address)
    return f"{', '.join(account.recipients)} through {account.host}"


def send(notice: Notice) -> str:
    """Returns a remark if it reached only some of the recipients."""
    account = Account.model_validate_json(notice.address)
    try:
        with closing(_connect(account)) as server:
            if account.security == "starttls":
                server.starttls(context=ssl.create_default_context())
            if account.username:
                _log_in(server, account)
            refused = server.send_message(_message(notice, account))
            with suppress(OSError):  # it has been sent, so a failure now must not repeat it
                server.quit()
    except smtplib.SMTPDataError as error:
        raise Refused(f"The mail server refused the message: {_reply(error)}") from None
    except smtplib.SMTPSenderRefused as error:
        if error.smtp_code == 552:  # its answer to the size, which is declared with the sender
            raise Refused(f"The mail server refused the message: {_reply(error)}") from None
        raise NotSent(f"The mail server refused the sender: {_reply(error)}") from None
    except OSError as error:
        raise NotSent(_cause(error)) from None
    return " ".join(
        f"The mail server refused {recipient}: {code} {text.decode(errors='replace')}"
        for recipient, (code, text) in refused.items()
    )


def _connect(account: Account) -> smtplib.SMTP:
    port = account.port or PORTS[account.security]
    if account.security == "tls":
        return smtplib.SMTP_SSL(account.host, port, timeout=TIMEOUT, context=ssl.create_default_context())
    return smtplib.SMTP(account.host, port, timeout=TIMEOUT)


def _log_in(server: smtplib.SMTP, account: Account) -> None:
    try:
        server.login(account.username, account.password)
    except UnicodeEncodeError:
        raise NotSent("A mail server's user name and password can hold only ASCII characters.") from None


def _message(notice: Notice, account: Account) -> EmailMessage:
    message = EmailMessage()
    message["Subject"], message["Date"] = notice.data["title"], formatdate(usegmt=True)
    message["From"], message["To"] = f"Surveil <{account.sender}>", ", ".join(account.recipients)
    message["Message-ID"] = f"<{notice.data['id']}@{account.sender.rpartition('@')[2]}>"
    message.set_content(notice.data["text"], cte="quoted-printable")
    if notice.picture:
        message.add_attachment(notice.picture, "image", "jpeg", filename="alarm.jpg")
    return message


def _cause(error: OSError) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return f"The mail server refused the user name or password: {_reply(error)}"
        case smtplib.SMTPRecipientsRefused():
            code, text = next(iter(error.recipients.values()))
            return f"The mail server refused the recipient: {code} {text.decode(errors='replace')}"
        case smtplib.SMTPNotSupportedError():
            return f"{error} Check the choice of encryption, and the port."
        case smtplib.SMTPResponseException():
            return f"The mail server answered {_reply(error)}"
        case ssl.SSLCertVerificationError():
            return f"The mail server's certificate is not trusted: {error.verify_message}"
        case ssl.SSLError():
            return "The mail server does not speak TLS on this port. Try STARTTLS."
        case socket.gaierror():
            return "The mail server's name cannot be found."
        case ConnectionRefusedError():
            return "No mail server is listening at that host and port."
        case TimeoutError() | smtplib.SMTPServerDisconnected():
            return "The mail server did not answer, or hung up. Port 465 usually needs TLS, and 587 STARTTLS."
    return f"The mail server cannot be reached: {error}"


def _reply(error: smtplib.SMTPResponseException) -> str:
    text = error.smtp_error
    return f"{error.smtp_code} {text.decode(errors='replace') if isinstance(text, bytes) else text}"
