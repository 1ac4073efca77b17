"""Chromium, through its DevTools protocol. It fetches the page and does not run it."""

import base64
import itertools
import json
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from smmlab.security.scan.client_fetch import (
    BROWSER_SECONDS,
    CannotRunError,
    Fetched,
    read_until,
    with_nss_database,
)
from smmlab.security.scan.front_page import LARGEST_BYTES, Page
from smmlab.security.scan.sandbox import sandboxed

NAME = "Chromium"
PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
PACKAGE = "chromium"
# It expects the protocol on descriptors 3 and 4.
_ON_PIPES = ("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh")
_OPTIONS = (
    *("--headless", "--remote-debugging-pipe", "--user-data-dir=/tmp/profile", "--no-first-run"),
    *("--no-proxy-server", "--disable-gpu", "--disable-extensions", "--disable-component-update"),
    "--disable-background-networking",
    "--no-sandbox",  # it is in ours, and no page gets as far as a renderer
)


class _DevTools:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._pending = bytearray()
        self._numbers = itertools.count(1)
        self._session: dict[str, str] = {}

    def open_tab(self) -> str:
        tab = self.call("Target.createTarget", url="about:blank")["targetId"]
        attached = self.call("Target.attachToTarget", targetId=tab, flatten=True)
        self._session = {"sessionId": attached["sessionId"]}
        return str(self.call("Page.getFrameTree")["frameTree"]["frame"]["id"])

    def call(self, method: str, **parameters: object) -> Any:
        number = next(self._numbers)
        request = {"id": number, "method": method, "params": parameters, **self._session}
        self._channel.sendall(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != number:
            pass
        if "error" in message:
            raise CannotRunError(f"it refused {method}: {message['error'].get('message')}")
        return message["result"]

    def _receive(self) -> Any:
        read_until(self._channel, self._pending, lambda: b"\0" in self._pending)
        message, _, self._pending = self._pending.partition(b"\0")
        return json.loads(message)


def fetch(program: str, pages: Sequence[Page], work: Path) -> list[Fetched]:
    argv = with_nss_database("/tmp/home/.pki/nssdb", [*_ON_PIPES, program, *_OPTIONS], work)
    ours, theirs = socket.socketpair()
    with ours, theirs, sandboxed(argv, [p.target for p in pages], work, channel=theirs) as running:
        ours.settimeout(BROWSER_SECONDS)
        browser = _DevTools(ours)
        try:
            frame = browser.open_tab()
        except OSError as error:
            raise CannotRunError(f"it did not start ({error}): {running.last_lines()}") from None
        return [_load(browser, frame, page) for page in pages]


def _load(browser: _DevTools, frame: str, page: Page) -> Fetched:
    options = {"disableCache": True, "includeCredentials": False}
    try:
        loaded = browser.call(
            "Network.loadNetworkResource", frameId=frame, url=page.url, options=options
        )["resource"]
        if not loaded["success"]:
            status = loaded.get("httpStatusCode")
            return Fetched(error=f"status {status}" if status else loaded.get("netErrorName", "?"))
        body, chunk = b"", {"eof": False}
        while not chunk["eof"] and len(body) <= LARGEST_BYTES:
            chunk = browser.call("IO.read", handle=loaded["stream"])
            data = str(chunk["data"])
            body += base64.b64decode(data) if chunk.get("base64Encoded") else data.encode()
    except OSError as error:
        return Fetched(error=f"no page came: {error}")
    return Fetched.of(body)
