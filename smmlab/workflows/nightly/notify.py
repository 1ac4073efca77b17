"""Sending a night's summary. No message or error holds an address's path or a password."""

import base64
import http.client
import json
import smtplib
import socket
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import SecretStr

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.core.text import printable
from smmlab.workflows.nightly.delivery_errors import RefusalError, http_refusal
from smmlab.workflows.nightly.settings import Mail, Settings

_PATIENCE_SECONDS = 20
_MOST_ANSWER_BYTES = 16 << 10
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
        senders["webhook"] = lambda: _post(address, text, {"lab": lab.name, **facts})
    if mail := settings.mail:
        senders["mail"] = lambda: _send_mail(mail, printable(title), text, lab.root)
    return senders


def ping(address: SecretStr) -> None:
    _with_retries(lambda: _request(address, None), _secrets_of(address))


def _post(address: SecretStr, text: str, facts: Mapping[str, object]) -> None:
    from smmlab.workflows.nightly import chat  # Apprise is slow to load

    if (service := chat.chat_service(address.get_secret_value(), _PATIENCE_SECONDS)) is not None:
        _with_retries(lambda: chat.post(service, text), _secrets_of(address))
        return
    # Chat servers read <...> as a command.
    body = json.dumps({"text": text.replace("<", "&lt;"), **facts}).encode()
    _with_retries(lambda: _request(address, body), _secrets_of(address))


def _send_mail(mail: Mail, subject: str, text: str, folder: Path) -> None:
    """`folder` is what a relative `ca` starts from. Apprise's mail cannot be given a `ca`."""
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
                raise smtplib.SMTPRecipientsRefused(refused)

    password = mail.password.get_secret_value() if mail.password else ""
    _with_retries(send, [password, _base64(password), _base64(f"\0{mail.user}\0{password}")])


def _request(address: SecretStr, body: bytes | None) -> None:
    parts = urlsplit(address.get_secret_value())
    headers = {"User-Agent": "smmlab", **({"Content-Type": "application/json"} if body else {})}
    if parts.username:
        headers["Authorization"] = f"Basic {_basic_login(address)}"
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    request = urllib.request.Request(bare, body, headers)
    urllib.request.build_opener(_NoRedirects).open(request, timeout=_PATIENCE_SECONDS).close()


def _basic_login(address: SecretStr) -> str:
    parts = urlsplit(address.get_secret_value())
    return _base64(unquote(f"{parts.username}:{parts.password or ''}"))


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _secrets_of(address: SecretStr) -> list[str]:
    """Some services keep the secret in the host's name."""
    parts = urlsplit(address.get_secret_value())
    values = [value or name for name, value in parse_qsl(parts.query, keep_blank_values=True)]
    return [parts.netloc, parts.path, _basic_login(address), *values]


def _with_retries(action: Callable[[], None], secrets: Sequence[str]) -> None:
    for pause in _PAUSES:
        time.sleep(pause)
        try:
            return action()
        except (RefusalError, OSError, UnicodeError, http.client.HTTPException) as error:
            refusal = _as_refusal(error)
        if refusal.lasting:
            break
    raise LabError(refusal.explain(secrets))


def _as_refusal(error: BaseException) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, urllib.error.HTTPError):
        answer = b""
        with suppress(OSError, http.client.HTTPException), error:
            answer = error.read(_MOST_ANSWER_BYTES)
        return http_refusal(error.code, answer)
    if isinstance(error, urllib.error.URLError) and isinstance(error.reason, BaseException):
        return _as_refusal(error.reason)
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code, answer = next(iter(error.recipients.values()))
        summary = f"the server refused {', '.join(error.recipients)} with {code}"
        return RefusalError(summary, answer, lasting=code >= 500)
    if isinstance(error, smtplib.SMTPResponseException):
        is_login = isinstance(error, smtplib.SMTPAuthenticationError)
        verb = "refused the user and password with" if is_login else "answered"
        code, said = error.smtp_code, error.smtp_error
        answer = said if isinstance(said, bytes) else said.encode()
        return RefusalError(f"the server {verb} {code}", answer, lasting=code >= 500)
    if isinstance(error, smtplib.SMTPNotSupportedError | ssl.SSLError):
        return RefusalError(str(error), lasting=True)
    if isinstance(error, UnicodeError):
        summary = "a name or password has characters that the protocol cannot carry"
        return RefusalError(summary, lasting=True)
    return RefusalError(getattr(error, "strerror", None) or type(error).__name__, lasting=False)
