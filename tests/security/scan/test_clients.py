import hashlib
import re
import shutil
from contextlib import ExitStack
from dataclasses import replace

import pytest

from smmlab.security.scan import client_fetch
from smmlab.security.scan.clients import all_clients, chromium, curl, firefox, try_client, wget
from smmlab.security.scan.front_page import Page, front_page
from smmlab.security.scan.scanner import Scanner, Server
from smmlab.security.scan.target import ScanError
from tests.security.scan.servers import NAME, PAGE, identity, nginx

SHA256 = hashlib.sha256(PAGE).hexdigest()
EACH_CLIENT = pytest.mark.parametrize("client", all_clients(), ids=lambda client: client.NAME)
REFUSALS = {
    "Chromium": ("ERR_CERT_AUTHORITY_INVALID", "ERR_CERT_COMMON_NAME_INVALID"),
    "curl": ("unable to get local issuer", "no alternative certificate subject name"),
    "Firefox": ("SEC_ERROR_UNKNOWN_ISSUER", "SSL_ERROR_BAD_CERT_DOMAIN"),
    "wget": ("not trusted", "does not match"),
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory, authority, site):
    folder = tmp_path_factory.mktemp("clients")
    stranger = identity(folder / "stranger", "Another CA")
    identities = [
        site,
        identity(folder / "foreign", NAME, issuer=stranger, names=f"DNS:{NAME}"),
        identity(folder / "misnamed", "other", issuer=authority, names="DNS:other.test"),
        site,
        site,
    ]
    with ExitStack() as stack:
        targets = [
            stack.enter_context(nginx(folder / str(number), each))[0]
            for number, each in enumerate(identities)
        ]
        (folder / "3" / "index.html").write_bytes(PAGE[:-1] + b"!")
        (folder / "4" / "index.html").unlink()
        yield [Page(target, "/", SHA256) for target in targets]


@EACH_CLIENT
def test_a_client_checks_the_ca_the_name_and_the_body(client, pages, authority):
    results = try_client(client, pages, authority.authorities)
    assert [each.result for each in results] == ["passed"] + ["failed"] * 4, results
    causes = [*REFUSALS[client.NAME], "wrong body", "403"]
    for cause, result in zip(causes, results[1:], strict=True):
        assert cause in result.detail


@pytest.mark.slow
@pytest.mark.parametrize(
    ("browser", "endless", "banned"),
    [
        (chromium, "net::ERR_TOO_MANY_REDIRECTS", "net::ERR_UNSAFE_PORT"),
        (firefox, "NS_ERROR_REDIRECT_LOOP", "NS_ERROR_PORT_ACCESS_NOT_ALLOWED"),
    ],
    ids=["Chromium", "Firefox"],
)
def test_a_browser_runs_no_page_and_gives_each_failure_its_cause(
    tmp_path, site, authority, monkeypatch, browser, endless, banned
):
    monkeypatch.setattr(client_fetch, "FETCH_SECONDS", 5)
    active = b"<img src=/image><script>fetch('/script')</script>"
    directives = [
        "access_log requests; add_header Cross-Origin-Resource-Policy same-origin;",
        "limit_rate 100;",
        "return 302 /;",
        "add_header WWW-Authenticate 'Basic realm=x' always; return 401;",
    ]
    with ExitStack() as stack:
        targets = [
            stack.enter_context(nginx(tmp_path / str(number), site, extra=extra))[0]
            for number, extra in enumerate(directives)
        ]
        targets.append(replace(targets[0], port=6000))
        (tmp_path / "0" / "index.html").write_bytes(active)
        pages = [Page(target, "/", hashlib.sha256(active).hexdigest()) for target in targets]
        results = try_client(browser, pages, authority.authorities)
    assert [each.detail for each in results] == [
        "certificate verified, body matches",
        "no page came within 5 s",
        endless,
        "status 401",
        banned,
    ]
    assert re.findall(r'"GET (\S+)', (tmp_path / "0" / "requests").read_text()) == ["/"]


@pytest.mark.slow
@EACH_CLIENT
@pytest.mark.parametrize("address", ["192.0.2.7", "::1", "2001:db8::7"])
def test_a_client_can_ask_for_an_address(client, pages, authority, address):
    page = replace(pages[0], target=replace(pages[0].target, name=address))
    (result,) = try_client(client, [page], authority.authorities)
    assert result.result == "passed", result


def test_a_client_that_is_absent_or_broken_is_not_run(pages, authority, tmp_path, monkeypatch):
    for program in ("unshare", "bwrap"):
        (tmp_path / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(tmp_path))
    (results,) = Scanner("lab", "quick", authority.authorities).try_clients(
        [Server(pages[0].target)]
    )
    assert [each.result for each in results] == ["not run"] * 4
    assert "apt-get install firefox-esr" in results[2].detail
    monkeypatch.setattr(curl, "PROGRAMS", ["/bin/false"])
    assert try_client(curl, pages[:1], [])[0].result == "not run"
    monkeypatch.setattr(firefox, "PROGRAMS", ["/usr/bin/firefox-esr"])
    assert "libnss3-tools" in try_client(firefox, pages[:1], authority.authorities)[0].detail


@pytest.mark.parametrize(
    ("script", "result", "cause"),
    [
        ("echo no display", "not run", "it did not start: no display"),
        ("echo fetching pages", "failed", "no page came"),
    ],
)
def test_a_browser_that_ends_early(pages, monkeypatch, script, result, cause):
    def run_script(argv, *rest):
        return client_fetch.run_browser(["sh", "-c", script], *rest)

    monkeypatch.setattr(chromium, "run_browser", run_script)
    (tried,) = try_client(chromium, pages[:1], [])
    assert tried.result == result
    assert cause in tried.detail


def test_a_foreign_front_page_is_followed_on_its_own_server(tmp_path, site):
    with nginx(tmp_path, site, extra="location = / { return 302 /index.html?a=b; }") as (target, _):
        assert front_page(target) == Page(target, "/index.html?a=b", SHA256, is_sample=True)


def test_a_page_that_changes_is_said_not_to_be_compared(tmp_path, site, authority):
    with nginx(tmp_path, site, extra="return 200 $request_id;") as (target, _):
        (result,) = try_client(curl, [front_page(target)], authority.authorities)
    assert result.result == "passed"
    assert "not compared" in result.detail


def test_a_wrong_body_is_told_from_a_page_that_has_changed_since(tmp_path, site, authority):
    other_for_curl = "if ($http_user_agent ~ curl) { return 200 other; }"
    with nginx(tmp_path, site, extra=other_for_curl) as (target, _):
        page = front_page(target)
        (wrong,) = try_client(curl, [page], authority.authorities)
        (tmp_path / "index.html").write_text("a second later")
        (changed,) = try_client(wget, [page], authority.authorities)
    assert (wrong.result, changed.result) == ("failed", "passed")
    assert "not compared" in changed.detail


def test_a_page_that_trickles_is_given_up(tmp_path, site, monkeypatch):
    monkeypatch.setattr("smmlab.security.scan.front_page.FETCH_SECONDS", 0.5)
    with (
        nginx(tmp_path, site, limit_rate="1000") as (target, _),
        pytest.raises(ScanError, match="did not end within"),
    ):
        front_page(target)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [("302 https://other.test/", "another server"), ("302 /", "without end"), ("404", "404")],
)
def test_a_server_with_no_page_says_why(tmp_path, site, answer, cause):
    with (
        nginx(tmp_path, site, extra=f"return {answer};") as (target, _),
        pytest.raises(ScanError, match=cause),
    ):
        front_page(target)
