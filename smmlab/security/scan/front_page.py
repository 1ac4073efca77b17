"""A server's front page: the body that the real clients must get, and its headers."""

import hashlib
import http.client
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from smmlab.security.scan.reachability import lenient_context
from smmlab.security.scan.relay import relayed
from smmlab.security.scan.target import ScanError, Target

FETCH_SECONDS = 30
LARGEST_BYTES = 8 << 20
_REDIRECTS = 10
_REDIRECTING = (301, 302, 303, 307, 308)
# Some servers refuse a request that lacks these.
_REQUEST_HEADERS = {"Accept": "*/*", "User-Agent": "smmlab"}
_HTTPS_PORT = 443


class _Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    sha256: str

    @property
    def location(self) -> str | None:
        return self.headers["Location"] if self.status in _REDIRECTING else None


@dataclass(frozen=True)
class Page:
    target: Target
    path: str
    sha256: str | None  # None if it is never the same twice
    is_sample: bool = False  # the hash is of one answer, and not of the server's file

    @property
    def url(self) -> str:
        return self.target.origin + self.path

    def has_changed(self) -> bool:
        """A page that shows the time is the same twice in a row, and not a moment later."""
        try:
            return self.is_sample and _get(self.target, self.path).sha256 != self.sha256
        except ScanError:
            return False


def front_page(target: Target) -> Page:
    """Fetches `/` and verifies nothing. This is for a server whose files we cannot read."""
    path = "/"
    for _ in range(_REDIRECTS):
        response = _get(target, path)
        if response.status == http.HTTPStatus.OK:
            page = Page(target, path, response.sha256, is_sample=True)
            return Page(target, path, None) if page.has_changed() else page
        if response.location is None:
            raise ScanError(f"GET {path} gives status {response.status}")
        path = _follow(target, path, response.location)
    raise ScanError("GET / is redirected without end")


def final_headers(target: Target) -> http.client.HTTPMessage | None:
    """Returns the headers of the last response that `/` leads to here, whatever its status."""
    path, headers = "/", None
    with suppress(ScanError):
        for _ in range(_REDIRECTS):
            try:
                response = _get(target, path, with_body=False)
            except ScanError:  # one lost request must not change the grade
                response = _get(target, path, with_body=False)
            headers = response.headers
            if response.location is None:
                break
            path = _follow(target, path, response.location)
    return headers


def _follow(target: Target, path: str, location: str) -> str:
    try:
        url = urlsplit(urljoin(target.origin + path, location))
        origin = (url.scheme, (url.hostname or "").removesuffix("."), url.port or _HTTPS_PORT)
    except ValueError:
        raise ScanError(f"GET {path} is redirected to {location}, which is no URL") from None
    if origin != ("https", target.name, target.port):
        raise ScanError(f"GET {path} is redirected to another server: {location}")
    query = f"?{url.query}" if url.query else ""
    return quote((url.path or "/") + query, safe="/?&=%:+,;@")


def _get(target: Target, path: str, *, with_body: bool = True) -> _Response:
    context = lenient_context()
    client = http.client.HTTPSConnection(target.name, target.port, context=context)
    try:
        with relayed(target, FETCH_SECONDS) as connection, closing(client):
            client.sock = context.wrap_socket(connection, server_hostname=target.name)
            client.request("GET", path, headers=_REQUEST_HEADERS)
            with _final_response(client) as response:
                body = response.read(LARGEST_BYTES + 1) if with_body else b""
    except (OSError, http.client.HTTPException) as error:
        raise ScanError(f"GET {path} failed: {str(error)[:200]}") from None
    if len(body) > LARGEST_BYTES:
        raise ScanError(f"{path} is over {LARGEST_BYTES >> 20} MiB")
    return _Response(response.status, response.headers, hashlib.sha256(body).hexdigest())


def _final_response(client: http.client.HTTPConnection) -> http.client.HTTPResponse:
    response = client.getresponse()
    while response.status < http.HTTPStatus.OK:  # http.client stops at 103 Early Hints
        response.headers = None  # type: ignore[assignment]
        response.begin()
    return response
