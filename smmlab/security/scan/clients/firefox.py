"""Firefox, through its Marionette protocol. It fetches the page and does not run it."""

import base64
import itertools
import json
import socket
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from smmlab.hosts.vm.network import LOOPBACK
from smmlab.security.scan.client_fetch import (
    BROWSER_SECONDS,
    CannotRunError,
    Fetched,
    read_until,
    with_nss_database,
)
from smmlab.security.scan.front_page import FETCH_SECONDS, Page
from smmlab.security.scan.sandbox import SandboxedProcess, sandboxed
from smmlab.security.scan.target import as_ip

NAME = "Firefox"
PROGRAMS = ("firefox-esr", "firefox")
PACKAGE = "firefox-esr"
_PROFILE = "/tmp/profile"
_PREFERENCES = {
    "network.proxy.type": 0,
    # With no interface but loopback, it would otherwise decide that it is offline.
    "network.manage-offline-status": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
}
_FETCH = """
const [url, seconds, done] = arguments;
const request = new XMLHttpRequest();
request.open("GET", url);
request.responseType = "arraybuffer";
request.timeout = seconds * 1000;
request.onload = () => done(request.status == 200
    ? {body: ChromeUtils.base64URLEncode(request.response, {pad: true})}
    : {error: `status ${request.status}`});
request.onerror = () => done({error: request.channel.securityInfo?.errorCodeString
    || ChromeUtils.getXPCOMErrorName(request.channel.status)});
request.ontimeout = () => done({error: `no page came within ${seconds} s`});
request.send();
"""


class _Marionette:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._pending = bytearray()
        self._numbers = itertools.count(1)
        self._receive()  # its greeting

    def call(self, command: str, **parameters: object) -> Any:
        request = json.dumps([0, next(self._numbers), command, parameters]).encode()
        self._channel.sendall(b"%d:%b" % (len(request), request))
        _, _, error, result = self._receive()
        if error:
            raise CannotRunError(f"it refused {command}: {error.get('message')}")
        return result

    def _receive(self) -> Any:
        read_until(self._channel, self._pending, lambda: b":" in self._pending)
        digits, _, self._pending = self._pending.partition(b":")
        length = int(digits)
        read_until(self._channel, self._pending, lambda: len(self._pending) >= length)
        message, self._pending = self._pending[:length], self._pending[length:]
        return json.loads(message)


def fetch(program: str, pages: Sequence[Page], work: Path) -> list[Fetched]:
    targets = [page.target for page in pages]
    port = next(p for p in itertools.count(2828) if p not in {each.port for each in targets})
    # Its resolver finds nothing, even in /etc/hosts, while there is only a loopback address.
    local = "" if as_ip(targets[0].name) else targets[0].name
    chosen = {**_PREFERENCES, "marionette.port": port, "network.dns.localDomains": local}
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in chosen.items())
    (work / "user.js").write_text("".join(lines))
    argv = [program, "--headless", "--marionette", "--no-remote", "--profile", _PROFILE]
    with sandboxed(
        with_nss_database(_PROFILE, argv, work),
        targets,
        work,
        environment={"MOZ_REMOTE_ALLOW_SYSTEM_ACCESS": "1"},
        files={f"{_PROFILE}/user.js": work / "user.js"},
    ) as running:
        try:
            browser = _connect(running, port)
            timeouts = {"script": BROWSER_SECONDS * 1000}
            browser.call("WebDriver:NewSession", acceptInsecureCerts=False, timeouts=timeouts)
            browser.call("Marionette:SetContext", value="chrome")
        except OSError as error:
            raise CannotRunError(f"it did not start ({error}): {running.last_lines()}") from None
        return [_load(browser, page) for page in pages]


def _connect(running: SandboxedProcess, port: int) -> _Marionette:
    deadline = time.monotonic() + BROWSER_SECONDS
    while running.inward.connect_ex((LOOPBACK, port)) != 0:
        if running.process.poll() is not None or time.monotonic() > deadline:
            raise ConnectionError("Marionette is not listening")
        time.sleep(0.1)
    running.inward.settimeout(BROWSER_SECONDS)
    return _Marionette(running.inward)


def _load(browser: _Marionette, page: Page) -> Fetched:
    try:
        answer = browser.call(
            "WebDriver:ExecuteAsyncScript",
            script=_FETCH,
            args=[page.url, FETCH_SECONDS],
            sandbox="system",
        )["value"]
    except OSError as error:
        return Fetched(error=f"no page came: {error}")
    if "error" in answer:
        return Fetched(error=answer["error"])
    return Fetched.of(base64.urlsafe_b64decode(answer["body"]))
