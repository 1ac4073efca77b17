"""Who may use the page. An experiment can run commands as root, so this is a login."""

import hmac
import re

from flask import Response, request

from smmlab.web.site import current_site

MAX_REQUEST_BYTES = 512 << 10  # the largest experiment, twice, as a form encodes it
_COOKIE = "smmlab"
# On any port, since SSH may forward another.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refuse_strangers() -> Response | None:
    host = request.headers.get("Host", "")
    if not _OWN_HOST.fullmatch(host):
        return _refusal("This page answers only as 127.0.0.1 or localhost.")
    if not _is_own_request(host):
        return _refusal("This page takes no request from another site.")
    if not (_is_token(request.args.get("token")) or _is_token(request.cookies.get(_COOKIE))):
        return _refusal("Open the whole address that `smmlab web` printed when it last started.")
    return None


def protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint not in ("static", "report_style"):
        response.headers["Cache-Control"] = "no-store"
    if response.status_code != 403 and _is_token(token := request.args.get("token", "")):
        path = f"{request.script_root}/"
        response.set_cookie(_COOKIE, token, path=path, httponly=True, samesite="Strict")
    return response


def _is_own_request(host: str) -> bool:
    """Another site may link to the page, and do no more."""
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        return False
    is_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
    return is_link or request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")


def _is_token(given: str | None) -> bool:
    return hmac.compare_digest(
        (given or "").encode(errors="replace"), current_site().token.encode()
    )


def _refusal(reason: str) -> Response:
    return Response(f"{reason}\n", 403, mimetype="text/plain")
