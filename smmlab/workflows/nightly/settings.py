"""A lab's nightly.yml."""

import difflib
import os
import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.core.yaml_document import Document, Place
from smmlab.core.yaml_faults import pasted_fault
from smmlab.experiment.file_format import Seconds, Typed

FILE_NAME = "nightly.yml"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_UNSET = ("none", "None", "null", "~")
_OPTIONAL = ("ref", "repository", "webhook", "heartbeat", "mail")
_LONGEST_SECRET = 4096


def _time_of_day(value: object) -> str:
    found = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", str(value))
    if found is None:
        raise ValueError("write it as on a 24-hour clock, such as 02:30")
    return f"{int(found[1]):02}:{found[2]}"


def _days(value: object) -> int | None:
    if str(value).lower() == "never":
        return None
    if not (found := re.fullmatch(r"(\d{1,5}) ?(?:d|days?)", str(value))):
        raise ValueError("write it in days, such as 30d, or as never")
    return int(found[1])


def _split(value: object) -> object:
    return re.split(r" *, *", value) if isinstance(value, str) else value


def _depth(value: object) -> object:
    word = str(value).lower()
    return (
        "off" if word in ("no", "false") else "standard" if word in ("on", "yes", "true") else word
    )


def _web_address(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value()
    try:
        parts = urlsplit(text)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not re.fullmatch(r"[!-~]+", text):
        raise ValueError("it must be an http:// or https:// address, in ASCII and with no space")
    return secret


def _bare_host(text: str) -> str:
    if text.count(":") == 1 or not re.fullmatch(r"[\w.:-]+", text):
        raise ValueError("give only its name or address here, and any port as `port`")
    return text


def _mailbox(text: str) -> str:
    if not re.fullmatch(r"[\w.+%'=-]+@[\w.-]+", text, re.ASCII):
        raise ValueError(f"{text!r} is not a plain address, such as ada@example.org")
    return text


Days = Annotated[int | None, BeforeValidator(_days)]
Address = Annotated[SecretStr, AfterValidator(_web_address)]
Mailbox = Annotated[str, AfterValidator(_mailbox)]


class Mail(BaseModel):
    to: Annotated[
        list[Mailbox],
        BeforeValidator(lambda v: v.replace(",", " ").split() if isinstance(v, str) else v),
        Field(min_length=1),
    ]
    sender: Mailbox | None = None
    server: Annotated[str, AfterValidator(_bare_host)] = "localhost"
    port: int | None = Field(None, ge=1, le=65535)
    security: Literal["starttls", "tls", "none"] | None = None
    ca: str | None = None
    user: str | None = None
    password: SecretStr | None = None

    @property
    def is_local(self) -> bool:
        return self.server in _LOOPBACK

    @property
    def protection(self) -> str:
        return self.security or (
            "tls" if self.port == 465 else "none" if self.is_local else "starttls"
        )


class Settings(BaseModel):
    experiments: Annotated[Typed, BeforeValidator(_split)] = ["handshake", "instructions"]
    quick: bool = False
    scan: Annotated[Literal["quick", "standard", "full", "off"], BeforeValidator(_depth)] = (
        "standard"
    )
    audit: bool = True
    budget: Annotated[Seconds, Field(gt=0)] = 6 * 3600
    wait: Annotated[Seconds, BeforeValidator(lambda v: "0s" if v == "0" else v)] = 3600
    ref: str | None = None
    repository: str | None = None
    at: Annotated[str, BeforeValidator(_time_of_day)] = "02:30"
    compress_after: Days = 7
    prune_after: Days = None
    webhook: Address | None = None
    heartbeat: Address | None = None
    mail: Mail | None = None


def load_settings(lab: Lab) -> tuple[Settings, list[str]]:
    """Also returns the environment variables that gave it secrets."""
    path = lab.root / FILE_NAME
    if not path.exists():
        return Settings(), []
    try:
        document = Document(path, example="experiments: [handshake]", may_be_empty=True)
    except UsageError as error:
        raise UsageError(_without_quotations(path, error)) from None
    content = {
        name: value
        for name, value in document.content.items()
        if not (value in _UNSET and name in _OPTIONAL and document.is_unquoted((name,)))
    }
    variables: list[str] = []
    for name in content.keys() & {"webhook", "heartbeat"}:
        content[name] = _secret(document, (name,), content[name], variables)
    if isinstance(given := content.get("mail"), dict):
        if any(not difflib.get_close_matches(key, Mail.model_fields, 1, 0.85) for key in given):
            # It may be the second half of a password.
            cause = f"the keys are {', '.join(Mail.model_fields)}. Put a password in quotes"
            raise document.error(("mail",), cause)
        password = _secret(document, ("mail", "password"), given.get("password", ""), variables)
        content["mail"] = mail = document.validated(
            Mail, {**given, "password": password}, ("mail",)
        )
        if bool(mail.user) != bool(mail.password):
            raise document.error(("mail",), "give both user and password, or neither")
        if mail.password and mail.protection == "none" and not mail.is_local:
            raise document.error(("mail", "security"), "a password is never sent in the clear")
    return document.validated(Settings, content), variables


def load_repository(lab: Lab) -> str | None:
    """That key alone, as the others may need secrets that only a night is given."""
    path = lab.root / FILE_NAME
    try:
        stated = Document(path, may_be_empty=True).content if path.exists() else {}
    except UsageError as error:
        raise UsageError(_without_quotations(path, error)) from None
    repository = stated.get("repository")
    return repository if isinstance(repository, str) and repository not in _UNSET else None


def _without_quotations(path: Path, error: UsageError) -> str:
    """YAML's own account of a fault may quote a password."""
    place, invalid, _ = str(error).partition("not valid YAML")
    fault = error.__cause__
    if not invalid or not isinstance(fault, yaml.MarkedYAMLError) or pasted_fault(fault):
        return str(error)
    marks = [mark for mark in (fault.context_mark, fault.problem_mark) if mark]
    lines = [*path.read_text(errors="replace").split("\n"), ""]
    stated = " ".join(lines[mark.line] for mark in marks if mark.line < len(lines))
    if "password" in stated:
        return f"{place}{invalid}. Put a password in quotes"
    cause = re.sub(r"""\s*['"].*['"]""", "", str(fault.problem))
    return f"{place}{invalid}: {cause}. Check its indentation, brackets and quotes"


def _secret(document: Document, place: Place, given: object, variables: list[str]) -> object:
    """Itself, or `{file: PATH}` or `{env: NAME}`. No message quotes it."""
    if not isinstance(given, dict):
        return given
    if given.keys() not in ({"file"}, {"env"}):
        raise document.error(place, "write the value, or {file: PATH}, or {env: NAME}")
    if name := str(given.get("env", "")):
        variables.append(name)
        text, source = os.environ.get(name, ""), f"the variable {name}"
    else:
        path = document.path.parent / Path(str(given.get("file"))).expanduser()
        try:
            with path.open(encoding="utf-8-sig") as stream:
                text, source = stream.read(_LONGEST_SECRET), str(path)
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            raise document.error(place, f"cannot read {path}: {cause}") from None
    if not text.strip():
        raise document.error(place, f"{source} is empty or not set")
    return text.strip()
