"""Sending a night's news. No message or error holds an address's path or a password."""

import base64
import http.client
import json
import smtplib
import socket
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr

from smmlab.errors import LabError
from smmlab.nightly.settings import Mail, Settings
from smmlab.places import Lab
from smmlab.results.scans import printable

_PATIENCE_SECONDS = 20
_PAUSES = (0, 2, 8)
_PORTS = {"none": 25, "starttls": 587, "tls": 465}


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would repeat a POST as an empty GET, and call that delivered."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def channels(
    lab: Lab, settings: Settings, title: str, text: str, facts: Mapping[str, object]
) -> dict[str, Callable[[], None]]:
    """By name, what sends this message on each channel that the lab has."""
    senders: dict[str, Callable[[], None]] = {}
    if address := settings.webhook:
        # Chat servers read <...> as a command.
        body = json.dumps({"text": text.replace("<", "&lt;"), "lab": lab.name, **facts}).encode()
        senders["webhook"] = lambda: _with_retries(lambda: _request(address, body))
    if mail := settings.mail:
        senders["mail"] = lambda: _send_mail(mail, printable(title), text, lab.root)
    return senders


def ping(address: SecretStr) -> None:
    _with_retries(lambda: _request(address, None))


def _send_mail(mail: Mail, subject: str, text: str, folder: Path) -> None:
    """`folder` is what a relative `ca` starts from."""
    message, machine = EmailMessage(), socket.gethostname()
    message["From"] = mail.sender or mail.to[0]
    message["To"] = ", ".join(mail.to)
    message["Subject"] = subject
    message["Date"] = formatdate()
    message["Message-ID"] = make_msgid(domain=machine)
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(text, cte="quoted-printable")

    def send() -> None:
        context = ssl.create_default_context(cafile=folder / mail.ca if mail.ca else None)
        place = mail.server, mail.port or _PORTS[mail.protection], machine
        with (
            smtplib.SMTP_SSL(*place, timeout=_PATIENCE_SECONDS, context=context)
            if mail.protection == "tls"
            else smtplib.SMTP(*place, timeout=_PATIENCE_SECONDS)
        ) as server:
            if mail.protection == "starttls":
                server.starttls(context=context)
            if mail.user and mail.password:
                server.login(mail.user, mail.password.get_secret_value())
            if refused := server.send_message(message):
                raise LabError(f"the server refused {', '.join(refused)}")

    _with_retries(send)


def _request(address: SecretStr, body: bytes | None) -> None:
    parts = urlsplit(address.get_secret_value())
    headers = {"User-Agent": "smmlab", **({"Content-Type": "application/json"} if body else {})}
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    request = urllib.request.Request(bare, body, headers)
    urllib.request.build_opener(_NoRedirects).open(request, timeout=_PATIENCE_SECONDS).close()


def _with_retries(action: Callable[[], None]) -> None:
    for pause in _PAUSES:
        time.sleep(pause)
        try:
            return action()
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            cause, lasting = _cause(error)
        if lasting:
            break
    raise LabError(cause)


def _cause(error: BaseException) -> tuple[str, bool]:
    """And whether trying again is pointless. A server's own words may repeat the secret."""
    if isinstance(error, urllib.error.HTTPError):
        return f"the server answered {error.code}", error.code < 500 and error.code != 429
    if isinstance(error, urllib.error.URLError) and isinstance(error.reason, BaseException):
        return _cause(error.reason)
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return "the server refused the user and password", True
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return f"the server refused {', '.join(error.recipients)}", True
    if isinstance(error, smtplib.SMTPResponseException):
        return f"the server answered {error.smtp_code}", error.smtp_code >= 500
    if isinstance(error, smtplib.SMTPNotSupportedError | ssl.SSLError):
        return str(error), True
    if isinstance(error, UnicodeError):
        return "a name or password has characters that the protocol cannot carry", True
    return getattr(error, "strerror", None) or type(error).__name__, False
