"""Posting to the chat services that have rules of their own. Apprise knows those rules."""

import ast
import logging
import re

from apprise import Apprise, AppriseAsset, LogCapture, NotifyFormat, NotifyType
from apprise.plugins.base import NotifyBase
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.google_chat import NotifyGoogleChat
from apprise.plugins.slack import NotifySlack
from apprise.plugins.workflows import NotifyWorkflows

from smmlab.workflows.nightly.delivery_errors import RefusalError, http_refusal

# Not all that Apprise knows: any other address is promised the documented JSON.
_SERVICES = (NotifyDiscord, NotifyGoogleChat, NotifySlack, NotifyWorkflows)
_DISCORD = re.compile(r"^https://(?:ptb\.|canary\.)?discord(?:app)?\.com/api(?:/v\d+)?/")
# These would begin a mention of a person or a whole channel.
_MENTION = re.compile(r"[<@!]")


def chat_service(address: str, seconds: float) -> NotifyBase | None:
    """None if the address is not one of theirs."""
    address, is_discord = _DISCORD.subn("https://discord.com/api/", address)
    if is_discord:
        address = address.replace("thread_id=", "thread=")
    asset = AppriseAsset(
        app_id="smmlab",
        app_desc="smmlab",
        image_url_mask="",
        image_url_logo="",
        http_redirects=False,
        async_mode=False,
    )
    options = {"overflow": "split", "cto": seconds, "rto": seconds}
    if is_discord:
        options["format"] = "text"  # in a thread it would be a card otherwise
    for service in _SERVICES:
        if parsed := service.parse_native_url(address):
            return Apprise.instantiate(parsed | options, asset=asset)
    return None


def post(service: NotifyBase, text: str) -> None:
    body = _MENTION.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)
    capture = LogCapture(level=logging.DEBUG, fmt="%(message)s")  # type: ignore[no-untyped-call]
    with capture as log:
        if not Apprise(service).notify(body, "", NotifyType.WARNING, NotifyFormat.TEXT):
            raise _refusal(log.getvalue())


def _refusal(log: str) -> RefusalError:
    """Apprise gives a server's answer only in its log, where the address is too."""
    if status := re.search(r"^Failed to send.*error=(\d+)", log, re.MULTILINE):
        body = re.search(r"^Response Details:\s+(b['\"].*)", log, re.MULTILINE)
        return http_refusal(int(status[1]), ast.literal_eval(body[1]) if body else b"")
    fault = "".join(re.findall(r"^Socket Exception:.*", log, re.MULTILINE))
    cause = re.search(r"\[(?:Errno -?\d+|SSL: \w+)\] ([\w ]+)|(timed out)", fault)
    return RefusalError(cause[1] or cause[2] if cause else "no answer came", lasting=False)
