import base64
import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from smmlab.core.places import Lab
from smmlab.report.history.alarms import review
from smmlab.workflows.nightly.finish import end_night
from smmlab.workflows.nightly.record import NightRecord
from smmlab.workflows.nightly.settings import load_settings
from tests.report.history.made_up import add_night, as_nightly, slow, steady
from tests.workflows.nightly.listeners import PASSWORD, free_port, mail_server

TOKEN = "T0KEN-9f8e7d"
TYPED = "<!channel> a|b *c* \x1b[2J ]]> \N{SNOWMAN}"


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "room").mkdir()
    return Lab(tmp_path / "room")


def configure(lab, text):
    (lab.root / "nightly.yml").write_text(text)


def end(lab, failure=None, measured=True, host="vm1"):
    record = NightRecord(lab, None)
    record.note("measure", "failed" if failure else "passed", failure or "", host)
    return end_night(record, load_settings(lab)[0], review(lab), measured=measured)


def statuses(summary):
    return {each.stage: (each.status, each.detail) for each in summary.night.verdicts}


def stored(lab):
    return b"".join(path.read_bytes() for path in lab.results.rglob("*") if path.is_file()).decode()


def test_a_drop_is_notified_once_and_only_when_confirmed(lab, web):
    configure(lab, f"webhook: {web.address}/hook\nheartbeat: {web.address}/beat")
    steady(lab)
    sent, well = [], []
    for number in range(20, 24):
        add_night(lab, number, slow("smm", 0.9), facts={"firmware": "two"})
        well.append(end(lab).passed)
        sent.append([path for _, path, *_ in web.requests])
        hooks = [json.loads(body) for _, path, body, _ in web.requests if path == "/hook"]
        web.requests.clear()
        for hook in hooks:
            assert "Changed then: firmware: one -> two" in hook["text"]
            assert hook["regressions"][0]["factors"]["mode"] == "smm"
    assert sent == [["/beat"], ["/hook", "/beat"], ["/beat"], ["/beat"]]
    assert well == [True, False, False, False]


def test_a_larger_drop_a_night_later_is_notified_too(lab, web):
    configure(lab, f"webhook: {web.address}")
    steady(lab)
    for number in range(20, 24):
        levels = {"nginx": 100, "process": 92, "smm": 82 if number > 20 else 100}
        add_night(lab, number, lambda _, cell, levels=levels: levels[cell["mode"]])
        end(lab)
    first, second = (json.loads(body)["text"] for _, _, body, _ in web.requests)
    assert (" cells up to " in first, " 2 cells up to " in second) == (False, True)


def test_an_undelivered_alarm_withholds_the_heartbeat_and_is_sent_again(lab, web):
    configure(lab, f"webhook: {web.address}/{TOKEN}\nheartbeat: {web.address}/beat")
    steady(lab)
    for number in (20, 21):
        as_nightly(lab, add_night(lab, number, slow("smm", 0.9)))
    web.statuses += [503] * 3
    found = statuses(end(lab))
    assert found["webhook"] == ("failed", "the server answered 503")
    assert found["heartbeat"] == ("skipped", "withheld, as a notification failed")
    web.statuses += [503]
    assert statuses(end(lab))["webhook"] == ("passed", "")
    assert len(web.requests) == 3 + 2 + 1
    assert TOKEN not in stored(lab)


def test_a_night_without_samples_is_notified_and_has_no_heartbeat(lab, web):
    login = web.address.replace("//", "//ada:p%40ss@")
    configure(lab, f"webhook: {login}/hook\nheartbeat: {web.address}/beat")
    end(lab, "it refused", measured=False, host=TYPED)
    ((_, path, body, headers),) = web.requests
    assert headers["Authorization"] == f"Basic {base64.b64encode(b'ada:p@ss').decode()}"
    assert (path, json.loads(body)["failures"][0]["host"]) == ("/hook", TYPED)
    assert "<!channel>" not in json.loads(body)["text"]


def test_a_redirect_or_a_closed_port_is_no_delivery(lab, web):
    web.statuses.append(302)
    configure(lab, f"webhook: {web.address}/{TOKEN}")
    assert statuses(end(lab, "x"))["webhook"] == ("failed", "the server answered 302")
    configure(lab, f"webhook: http://127.0.0.1:{free_port()}/{TOKEN}")
    assert statuses(end(lab, "x"))["webhook"] == ("failed", "Connection refused")
    assert (len(web.requests), TOKEN in stored(lab)) == (1, False)


def test_a_refusal_gives_the_servers_answer_without_the_secret(lab, web):
    web.statuses.append(404)
    web.answer = f"Cannot POST /{TOKEN}?k=a%2Bzorblat\n as ada:hunter\x1b".encode()
    login = web.address.replace("//", "//ada:hunter@")
    with mail_server(lab.root) as server:
        mail = f"{{to: [a@lab.test, nobody@lab.test], server: 127.0.0.1, port: {server.port}}}"
        configure(lab, f"webhook: {login}/{TOKEN}?k=a%2Bzorblat\nmail: {mail}")
        found = statuses(end(lab, "x"))
    assert found["webhook"][1].startswith("the server answered 404: Cannot POST /(withheld)")
    assert found["mail"][1].endswith("nobody@lab.test with 550: 5.1.1 No such user here")
    for secret in (*TOKEN.split("-"), "zorblat", "hunter", "\x1b"):
        assert secret not in stored(lab)


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize("security", ["none", "starttls", "tls"])
def test_mail_arrives_and_its_password_is_kept_out(lab, security):
    def mail(*lines):
        stated = f"to: a@lab.test, b@lab.test\n  server: 127.0.0.1\n  port: {server.port}"
        configure(lab, "\n  ".join(["mail:", stated, f"security: {security}", *lines]))
        return statuses(end(lab, "x", host="\N{SNOWMAN}"))["mail"]

    (lab.root / "secret").write_text(f"{PASSWORD}\r\n")
    login = ["user: ada", "password: {file: secret}"] * (security != "none")
    with mail_server(lab.root, security) as server:
        if login:
            assert "CERTIFICATE_VERIFY_FAILED" in mail(*login)[1]
            refused = mail("ca: mail.pem", "user: ada", "password: wrong")
            assert "refused the user and password with 535: 5.7.8 Authentication" in refused[1]
        assert mail(*login, *["ca: mail.pem"] * bool(login)) == ("passed", "")
    (message,) = server.messages
    assert (message["Subject"], message["To"]) == (
        "smmlab room: 1 failure",
        "a@lab.test, b@lab.test",
    )
    assert "measure on \N{SNOWMAN} failed" in message.get_content()
    assert PASSWORD not in stored(lab)


def test_junit_and_markdown_hold_each_verdict_as_text(lab):
    steady(lab)
    add_night(lab, 20, slow("smm", 0.9))
    folder = lab.results / end(lab, "it refused", host=TYPED).night.id
    for name in ("junit.xml", "summary.md"):
        assert (folder / name).read_bytes() == (lab.results / "nightly" / name).read_bytes()
    (suite,) = ElementTree.parse(folder / "junit.xml").getroot()
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["2", "1", "1"]
    shown = TYPED.replace("\x1b", "\\x1b")
    assert (suite[0].get("classname"), suite[0][0].get("message")) == (shown, "it refused")
    tokens = MarkdownIt().enable("table").parse((folder / "summary.md").read_text())
    texts = [[child.content for child in token.children] for token in tokens if token.children]
    assert [shown] in texts
    assert any(text[0].startswith("Provisional") for text in texts)
