import http.client
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from smmlab.results.records import Sample
from smmlab.web.guard import MAX_REQUEST_BYTES
from smmlab.web.jobs import list_jobs
from tests.labs import DrivenLab
from tests.results.fake_runs import fill, new_run
from tests.web.browser import serving

SECRET = "the lab's private key"


@pytest.fixture
def secret(lab):
    (lab.state / "ca").mkdir(parents=True)
    (lab.state / "ca/ca.yml").write_text(f"description: {SECRET}\n")
    return lab.state / "ca/ca.yml"


@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=%C3%A9%00"])
def test_no_address_shows_anything_without_the_token(client, query):
    stranger, rules = client.app.test_client(), list(client.app.url_map.iter_rules())
    assert len(rules) > 15
    for rule in rules:
        for method in rule.methods:
            answer = stranger.open(re.sub(r"<[^>]*>", "1", rule.rule) + query, method=method)
            assert (answer.status_code, "Ada" in answer.text) == (403, False), rule
            assert "Set-Cookie" not in answer.headers


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "127.0.0.1.example.test:80"},
        {"Origin": "http://example.test"},
        {"Origin": "http://localhost:8443"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_is_refused_even_with_the_token(client, lab, headers):
    address = f"/activity?token={client.site.token}"
    assert client.http.get(address, headers=headers).status_code == 403
    assert client.http.post(address, data={"command": "down"}, headers=headers).status_code == 403
    assert not list_jobs(lab)


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1:9000", "[::1]:9000"])
def test_a_port_that_ssh_forwards_is_let_in(client, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert (
        client.http.get(f"/activity?token={client.site.token}", headers=headers).status_code == 200
    )


def test_no_address_or_link_leads_into_state(client, lab, secret):
    folder = fill(new_run(lab, experiment="tpm"), lambda _, n: 1 if n == 1 else None)
    first = next(folder.read_samples()).model_dump()
    (folder.path / "raw").mkdir()
    (folder.path / "raw/link.txt").symlink_to(secret)
    for raw in ("raw/link.txt", "../../state/ca/ca.yml", str(secret)):
        folder.add_sample(Sample(**first | {"raw": raw, "repetition": 2}))
    lab.experiments.mkdir()
    (lab.experiments / "link.yml").symlink_to(secret)
    lab.host_state("vm1").mkdir(parents=True)
    (lab.host_state("vm1") / "console.log").symlink_to(secret)
    run = f"/runs/{folder.path.name}"
    for address, status in {
        **{f"{run}/samples/{number}": 200 for number in (10, 11, 12)},
        f"{run}/chart?file=../../state/ca/ca.yml": 404,
        "/runs/..%2Fstate": 404,
        "/runs/../samples": 404,
        "/export?run=../state": 404,
        "/state/ca/ca.yml": 404,
        "/static/../app.py": 404,
        "/experiments": 200,
        "/experiments/link/edit": 400,
        "/experiments/..%2Fstate%2Fca%2Fca.yml/edit": 404,
        "/hosts/vm1/console": 200,
        "/hosts/../console": 404,
    }.items():
        page = client.get(address)
        assert (page.status, SECRET in page.words) == (status, False), address


@pytest.mark.parametrize("host", ["@state/ca/ca.yml", "--yes", "a,b", "*"])
def test_only_a_hosts_name_reaches_a_command(client, lab, host):
    assert client.post("/experiments/handshake", {"host": host}).status == 400
    assert client.post("/activity", {"command": "flash"}).status == 400
    assert not list_jobs(lab)


def test_the_command_serves_only_loopback_and_refuses_a_large_request(lab):
    driven = DrivenLab(lab.root)
    with serving(driven) as printed:
        address = urlsplit(printed)
        assert re.fullmatch(r"token=[\w-]{43}", address.query)
        sockets = Path("/proc/net/tcp").read_text() + Path("/proc/net/tcp6").read_text()
        assert re.findall(rf"(\w+):{address.port:04X} \w+:0000 0A", sockets) == ["0100007F"]

        connection = http.client.HTTPConnection(address.netloc, timeout=60)
        connection.request("GET", f"{address.path}activity?{address.query}")
        answer = connection.getresponse()
        assert b"Nothing is using the lab" in answer.read()
        assert f"HttpOnly; Path={address.path}; SameSite=Strict" in answer.headers["Set-Cookie"]
        assert len(address.path) > 16

        with socket.create_connection((address.hostname, address.port), timeout=60) as stream:
            length = f"Content-Length: {MAX_REQUEST_BYTES + 1}"
            stream.sendall(f"POST /?{address.query} HTTP/1.1\r\n{length}\r\n\r\n".encode())
            assert b" 413 " in stream.recv(100)

        refused = driven.run("web", "--port", address.port, status=2)
        assert (refused.stdout, "already in use" in refused.stderr) == ("", True)
