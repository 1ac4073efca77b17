"""Addresses as the chat services give them. Every request goes to a server on loopback."""

import json
import socket
from urllib.parse import parse_qs, urlsplit

import pytest
from requests.adapters import HTTPAdapter

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.workflows.nightly.notify import channels
from smmlab.workflows.nightly.settings import Settings
from tests.workflows.nightly.listeners import free_port

TOKEN = "Zq7xKw9TokenPart3"
INVOKE = "workflows/0a1b/triggers/manual/paths/invoke"
SIGNED = f"sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig={TOKEN}_a-b"
ADDRESSES = {
    "discord": f"https://discord.com/api/webhooks/1234567/{TOKEN}-a_b?thread_id=99",
    "google": f"https://chat.googleapis.com/v1/spaces/AAQA-b/messages?key=AIza-k&token={TOKEN}%3D",
    "slack": f"https://hooks.slack.com/services/T0001/B0002/{TOKEN}",
    "teams": "https://default0a.1b.environment.api.powerplatform.com:443"
    f"/powerautomate/automations/direct/{INVOKE}?api-version=1&{SIGNED}",
    "older teams": f"https://prod-1.westus.logic.azure.com:443/{INVOKE}"
    f"?api-version=2016-06-01&{SIGNED}",
}
each_service = pytest.mark.parametrize("service", ADDRESSES)


@pytest.fixture(autouse=True)
def on_loopback(web, monkeypatch):
    send, resolve = HTTPAdapter.send, socket.getaddrinfo

    def send_to_loopback(adapter, request, **options):
        request.headers["Meant-For"] = request.url
        request.url = web.address + request.path_url
        return send(adapter, request, **options | {"proxies": {}})

    def resolve_only_loopback(host, *more, **options):
        assert host == "127.0.0.1"
        return resolve(host, *more, **options)

    monkeypatch.setattr(HTTPAdapter, "send", send_to_loopback)
    monkeypatch.setattr(socket, "getaddrinfo", resolve_only_loopback)
    monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)
    web.answer = b"ok"


@pytest.fixture
def send(web, tmp_path):
    def send(address, text="vm1 is slower"):
        channels(Lab(tmp_path), Settings(webhook=address), "title", text, {})["webhook"]()
        return [json.loads(body) for _, _, body, _ in web.requests]

    return send


def text_of(service, body):
    if service == "discord":
        return body["content"]
    if service == "google":
        assert body.keys() == {"text"}  # it refuses any field that it does not know
        return body["text"]
    if service == "slack":
        return body["attachments"][0]["text"]
    (card,) = body["attachments"]
    assert card["contentType"] == "application/vnd.microsoft.card.adaptive"
    return card["content"]["body"][-1]["text"]


def meaning(address):
    parts = urlsplit(address)
    return parts.scheme, parts.hostname, parts.path, parse_qs(parts.query)


@each_service
def test_each_service_gets_its_own_form_at_the_address_given(service, send, web):
    (body,) = send(ADDRESSES[service])
    assert text_of(service, body) == "vm1 is slower"
    assert meaning(web.requests[0][3]["Meant-For"]) == meaning(ADDRESSES[service])


def test_an_address_from_discords_test_client(send):
    (body,) = send(f"https://canary.discord.com/api/v10/webhooks/1234567/{TOKEN}")
    assert body["content"] == "vm1 is slower"


@pytest.mark.parametrize(("service", "limit"), [("discord", 2000), ("google", 4096)])
def test_a_long_message_is_split_and_none_of_it_lost(service, limit, send):
    lines = [f"cell {number} is slower" for number in range(300)]
    texts = [text_of(service, body) for body in send(ADDRESSES[service], "\n".join(lines))]
    assert max(map(len, texts)) <= limit
    assert "\n".join(texts).split() == "\n".join(lines).split()


@each_service
def test_a_name_calls_nobody(service, send):
    mentions = ("@everyone", "<!channel>", "<users/all>", "<at>")
    (body,) = send(ADDRESSES[service], " ".join(mentions))
    assert [each for each in mentions if each in text_of(service, body)] == []


@each_service
def test_a_refusal_gives_the_servers_answer_without_the_secret(service, send, web):
    web.statuses += [503, 400]
    web.answer = f'{{"message": "No such hook", "at": "\\/x%2F{TOKEN}"}}'.encode()
    with pytest.raises(LabError, match=r"the server answered 400: .*No such hook") as raised:
        send(ADDRESSES[service])
    assert (TOKEN in str(raised.value), len(web.requests)) == (False, 2)


def test_a_redirect_or_a_closed_port_is_no_delivery(send, web):
    web.statuses.append(302)
    with pytest.raises(LabError, match="the server answered 302"):
        send(ADDRESSES["discord"])
    web.address = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(LabError, match=r"^Connection refused$"):
        send(ADDRESSES["discord"])
