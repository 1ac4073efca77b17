import ssl

import pytest

from smmlab.report.analysis.scans import describe
from smmlab.results.outgoing import outgoing_inspection
from smmlab.results.scans import Scan
from smmlab.security.scan.hsts import fetch_hsts, read_hsts
from smmlab.security.scan.rating import rate
from tests.security.scan.made_up import facts, scan
from tests.security.scan.servers import NAME, answering, nginx

LONG = "max-age=15552000"
ON = f"add_header Strict-Transport-Security {LONG} always;"
OFF = "add_header Strict-Transport-Security max-age=0 always;"
HEADERS = {
    "A+": [
        *(LONG, "MAX-Age=15552000", 'max-age="15552000"', r'max-age="1555\2000"'),
        *("max-age = 15552000 ;\tpreload", f";{LONG};;", f"{LONG};\r\n includeSubDomains"),
        *(f"includesubdomains; {LONG}", f"{LONG}; new; newer=1", "max-age=0015552000"),
        *(f'note="a; max-age=0"; {LONG}', f"x-max-age=0; {LONG}", "max-age=" + "9" * 5000),
    ],
    "A": ["max-age=15551999", "max-age=1", f'max-age=1; note="{LONG}"'],
    "A-": [
        *("max-age=0", 'max-age="00"; preload', "", "includeSubDomains", "max-age", "max-age="),
        *('max-age=""', "max-age=-1", "max-age=+15552000", "max-age=1e9", "max-age=15552000.0"),
        *(f"{LONG}s", "max-age='15552000'", 'max-age="15552000', f'"{LONG}"', "max-age:15552000"),
        *(f"{LONG}, {LONG}", f"{LONG} preload", f"{LONG}; include SubDomains", "max-age==15552000"),
        *(f"{LONG}; {LONG.upper()}", f"{LONG}; preload; Preload", f"{LONG}; includeSubDomains=1"),
        *("max-age=\N{SUPERSCRIPT TWO}", " " * 60000 + "("),
    ],
}


def with_hsts(hsts):
    return facts(hsts_status=hsts.status, hsts_seconds=hsts.seconds, hsts_error=hsts.error)


@pytest.mark.parametrize("grade", HEADERS)
def test_each_header_gets_its_grade(grade):
    grades = {each: rate(with_hsts(read_hsts([each]))).grade for each in HEADERS[grade]}
    assert grades == dict.fromkeys(HEADERS[grade], grade)


@pytest.mark.parametrize(
    ("headers", "grade", "shown"),
    [
        ([], "A", "none"),
        (["max-age=86400"], "A", "1 days"),
        (["max-age=" + "9" * 5000], "A+", "24855.1 days"),
        (["max-age=0"], "A-", "disabled"),
        ([LONG, LONG], "A-", "invalid"),
    ],
)
def test_what_is_shown_inside_and_outside_the_lab(headers, grade, shown):
    found = scan("smm", with_hsts(read_hsts(headers)))
    assert (found.rating.grade, describe(found.facts)["HSTS"]) == (grade, shown)
    assert outgoing_inspection(found).facts == found.facts


def test_a_scan_that_was_stored_with_only_the_age_opens():
    newer = {"hsts_status", "hsts_error", "browsers_without_forward_secrecy"}
    stored = Scan.model_validate_json(scan("smm").model_dump_json(exclude={"facts": newer}))
    assert describe(stored.facts)["HSTS"] == "180 days"


def redirecting(to, first="", last=""):
    return f"location = / {{ {first} return 302 {to}; }} location /en {{ {last} return 200 hi; }}"


@pytest.mark.parametrize(
    ("configuration", "status"),
    [
        (redirecting("/en", last=ON), "present"),
        (redirecting(f"https://{NAME.upper()}.:$server_port/en", last=ON), "present"),
        (redirecting("/en", first=ON, last=OFF), "disabled"),
        (redirecting("/en", first=ON), "absent"),
        (redirecting("/", first=ON), "present"),
        (redirecting("https://localhost:$server_port/en", last=ON), "absent"),
        (redirecting("https://localhost:$server_port/en", first=ON, last=OFF), "present"),
        (redirecting(f"https://{NAME}:1/en", last=ON), "absent"),
        (redirecting(f"http://{NAME}:$server_port/en", last=ON), "absent"),
        (f"location = / {{ add_header Location /en; return 200 hi; }} {ON}", "absent"),
        (f"{ON} return 403;", "present"),
        (f"{ON} limit_rate_after 1000; limit_rate 1;", "present"),
        (f"{ON} {ON.lower()}", "invalid"),
    ],
)
def test_the_last_response_of_this_server_counts(tmp_path, site, configuration, status):
    with nginx(tmp_path, site, add_header=None, extra=configuration) as (target, _):
        assert fetch_hsts(target).status == status


def test_early_hints_are_not_the_response(site):
    hints = "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
    page = f"HTTP/1.1 200 OK\r\nStrict-Transport-Security: {LONG}\r\n\r\n"
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(site.certificate, site.key)
    with answering((hints + page).encode(), context) as target:
        assert fetch_hsts(target).status == "present"


def test_a_server_without_http_has_no_status():
    with answering(b"220 mail\r\n") as target:
        assert fetch_hsts(target) == (None, None, None)
