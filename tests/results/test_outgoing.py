"""Secrets of no known shape are planted wherever text enters a lab, and sought in every output."""

import io
import json
import zipfile
from datetime import UTC, datetime

import pytest

import smmlab
from smmlab.firmware.sources import source_pins
from smmlab.hosts.vm import qemu
from smmlab.report.alarm_json import review_json
from smmlab.report.history.alarms import review
from smmlab.results.attestations import Attestation
from smmlab.results.audits import Audit, Finding
from smmlab.results.inspections import Check, store_inspection
from smmlab.results.nights import Acceptance, Mark, add_acceptance
from smmlab.results.outgoing import outgoing_inspection, outgoing_provenance
from smmlab.results.outgoing.host_text import kernel_arguments, raw_output
from smmlab.results.outgoing.levels import outgoing_level
from smmlab.results.outgoing.messages import own_words
from smmlab.results.outgoing.withheld import stand_in
from smmlab.results.scans import ClientResult, Scan
from smmlab.results.store import RunFolder
from smmlab.workflows.nightly.finish import end_night
from smmlab.workflows.nightly.record import NightRecord
from smmlab.workflows.nightly.settings import load_settings
from tests.experiment.importer.labs import new_command_lab
from tests.report.history.made_up import add_night, plan_of, slow, steady
from tests.security.scan.made_up import scan
from tests.workflows.nightly.listeners import mail_server, web_server

# A word, a number, and words that smmlab itself uses.
SECRETS = ("zorblat", "83920177", "host chip key")
ALL = " ".join(SECRETS)
QUOTING = f"the command failed with status 3: {ALL}\n  {SECRETS[1]}\n  {SECRETS[2]}"


def own_plan(command, **more):
    tool = {"command": command, "metrics": {"rate": {"pattern": f"{ALL} (1)", "unit": "1/s"}}}
    plan = plan_of(modes=("plain", f"https://ada:{SECRETS[0]}@a/", f"a/{SECRETS[1]}"))
    fixed = {"login": SECRETS[0], "pin": int(SECRETS[1]), "words": SECRETS[2]}
    return plan.model_copy(update={"tool": "own", "own_tool": tool | more, "fixed": fixed})


def provenance(night):
    return {
        "kernel_arguments": f"root=/dev/vda1 pti=off cifs={SECRETS[0]}{night} {SECRETS[1]}",
        "nginx_configuration": f"tcp_nodelay on;\nadd_header X {SECRETS[0]}{night};",
        "firmware_manifest": {"sources": {"lbmk": {"version": "1", "url": f"git@{SECRETS[0]}:a"}}},
        "added_later": f"{ALL} {night}",
    }


def plant_in_samples(lab, run):
    folder = RunFolder(lab.results / run.id)
    first = next(folder.read_samples())
    skipped = SECRETS[2] if run.plan.own_tool else f"no such thing: {ALL}"
    for repetition, (status, reason) in enumerate([("invalid", QUOTING), ("unavailable", skipped)]):
        told = {"status": status, "reason": reason, "evidence": {"added_later": ALL}}
        sample = first.model_copy(update={"repetition": repetition + 2, **told})
        folder.add_sample(sample, f"$ h2load -H {ALL}\nfinished in 1.5s, 3 req/s\n{SECRETS[1]}")
    folder.add_failure("vm2", f"`plug {ALL}` timed out")


def plant_in_inspections(lab, run):
    about = {"time": datetime.now(UTC), "lab": "a", "smmlab": "0", "host": "vm1", "emulated": True}
    checks = [Check(name="Locked", holds=None, detail=QUOTING)]
    finding = Finding(mode="smm", vantage="root", expected=False, found=None, reason=QUOTING)
    audited = {"findings": [finding], "locks": checks, "problems": [QUOTING]}
    client = ClientResult(name="curl", kind="real", result="failed", detail=QUOTING)
    for found in (
        scan("smm", error=QUOTING),
        scan("nginx", clients=[client]),
        Audit(**about, firmware=None, vantages={"root": "root"}, **audited),
        Attestation(**about, outcome="failed", reason=QUOTING, checks=checks),
    ):
        store_inspection(lab, run.id, found)


def end_a_night(lab, outputs):
    with web_server() as web, mail_server(lab.root) as mail:
        to = f"{{to: a@lab.test, server: 127.0.0.1, port: {mail.port}}}"
        (lab.root / "nightly.yml").write_text(f"webhook: {web.address}\nmail: {to}")
        record = NightRecord(lab, None)
        record.note("converge", "failed", f"Flash and boot: {QUOTING}", "vm2")
        record.note("converge", "passed", f"power_on_command is '{ALL}'", "vm1")
        with record.stage("start"):
            raise RuntimeError(ALL)
        summary = end_night(record, load_settings(lab)[0], review(lab), measured=True)
    outputs["webhook"] = web.requests[0][2].decode()
    outputs["mail"] = mail.messages[0].get_content()
    outputs["terminal"] = summary.text(summary.review.alarms)
    for name in ("summary.md", "junit.xml"):
        outputs[name] = (lab.results / "nightly" / name).read_text()
    return (lab.results / summary.night.id / "night.json").read_text()


def test_no_secret_is_in_any_output(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    lab, outputs = new_command_lab(tmp_path / "lab"), {}
    runs = []
    for night in range(23):
        late = night >= 20
        plan = own_plan(f"login {ALL} {late}")
        level = slow(plan.cells[1]["mode"], 0.5 if late else 1)
        runs.append(add_night(lab, night, level, plan, facts=provenance(late)))
    built_in = add_night(lab, 23, slow("smm", 1), plan_of().model_copy(update={"experiment": "b"}))
    for run in (runs[-1], built_in):
        plant_in_samples(lab, run)
    plant_in_inspections(lab, built_in)
    kept = end_a_night(lab, outputs)
    lab.command("report")
    for path in (lab.results / "report").rglob("*.*"):
        if path.suffix not in (".png", ".pdf"):  # drawn from the same text as the SVG
            outputs[path.name] = path.name + path.read_text()
    with zipfile.ZipFile(io.BytesIO(lab.bundle())) as bundle:
        outputs["bundle"] = "".join(bundle.read(name).decode() for name in bundle.namelist())
    outputs["export"] = lab.table()
    outputs["load"] = smmlab.load(lab.root).to_csv()
    outputs["check"] = json.dumps(review_json(review(lab)))
    outputs["compare"] = lab.command("compare", runs[0].id, runs[-1].id, "--json").stdout

    assert [(name, s) for name, text in outputs.items() for s in SECRETS if s in text] == []
    assert ALL in kept
    for name in ("index.html", "bundle", "webhook", "mail", "junit.xml"):
        assert "the command failed with status 3: (withheld)" in outputs[name]
    for name in ("index.html", "compare", "check", "mail"):
        assert "tool / command" in outputs[name]
        assert "root=/dev/vda1 pti=off (withheld-" in outputs[name]
    assert "finished in 1.5s, 3 req/s" in outputs["bundle"]
    assert "night.json" in outputs["mail"]
    assert smmlab.load(lab.root, runs=[runs[0].id])["mode"].nunique() == 3


def test_a_step_that_the_release_accepted_stays_accepted(tmp_path):
    lab = new_command_lab(tmp_path / "lab")
    steady(lab, facts={"kernel_arguments": "a=old"})
    facts = {"kernel_arguments": "a=new"}
    first, *_ = [add_night(lab, n, slow("smm", 0.5), facts=facts) for n in (20, 21, 22)]
    changes = ("kernel_arguments: a=old -> a=new",)
    mark = Mark(host="vm1", since=first.started, changes=changes, size=0.5)
    add_acceptance(lab, Acceptance(time=first.started, note="", marks=[mark]))
    assert (len(review(lab).alarms), len(review(lab).accepted)) == (0, 1)


def test_a_field_that_is_added_later_is_withheld():
    class Later(Scan):
        notes: dict[str, list[str]]
        count: int

    found = outgoing_inspection(Later(**dict(scan("smm")), notes={"a": [ALL]}, count=3))
    assert (found.notes["a"][0][:10], found.count) == ("(withheld-", 3)


def test_nothing_of_a_default_vm_is_withheld():
    assert kernel_arguments(qemu._KERNEL_ARGUMENTS) == qemu._KERNEL_ARGUMENTS
    detail = "QEMU gives the guest its flash chip read-only"
    assert own_words(detail) == detail
    pins = {"firmware_manifest": {"sources": source_pins(), "patches_left_out": ["0005-a.patch"]}}
    assert outgoing_provenance(pins) == pins


def test_a_stand_in_outlasts_the_cache(tmp_path, monkeypatch):
    before = stand_in(ALL)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert stand_in(ALL) == before


def test_what_is_listed_leaves_unchanged():
    found = scan("smm")
    assert outgoing_inspection(found) == found
    facts = {"kernel": "6.1", "h2load on x200": "1.52", "quieting": {"timers": "a.timer"}}
    assert outgoing_provenance(facts) == facts
    arguments = "BOOT_IMAGE=/boot/vmlinuz-6.1.0-9-amd64 root=UUID=0a-1b ro console=ttyS0,115200n8"
    arguments += " mitigations=auto,nosmt nopti intel_idle.max_cstate=1"
    assert kernel_arguments(arguments) == arguments
    summary = """\
TLS Protocol: TLSv1.3
finished in 502.01ms, 398.40 req/s, 431.00KB/s
requests: 200 total, 200 started, 200 done, 200 succeeded, 0 failed, 0 errored, 0 timeout
status codes: 200 2xx, 0 3xx, 0 4xx, 0 5xx
traffic: 1B (1) total, 1B (1) headers (space savings 0.00%), 200.00KB (204800) data
                     min         max         mean         sd        +/- sd
time for request:      158us       1.20s      2.50ms       300us    80.00%
time to 1st byte:      158us       1.20s      2.50ms       300us    80.00%
{"calls": 3, "signer_hash": "ab"}
"""
    assert raw_output(summary) == summary


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("only 1200 of 4000 requests succeeded; the server counted 3 signatures, not 4000", None),
        ("smmlab-smm.service crashed; h2load failed with status 1", None),
        ("vm1 is set aside, as it was power-cycled once already", None),
        ("No valid samples: the host has only 2 cores", None),
        ("the command failed with status 1: 4711", "the command failed with status 1: (withheld)"),
        ("the pattern of vm1 found '4711'", "the pattern of vm1 found (withheld)"),
        (
            "/home/ada/lab/nightly.yml, line 1: budget: write it in days, such as 30d, or as never",
            "nightly.yml, line 1: budget: write it in days, such as 30d, or as never",
        ),
        ("4711", "(withheld)"),
        (
            "./plug failed with status 7:\n  a:b@c Connection refused\n  4711\n  x\n"
            "Its whole output is in /home/ada/lab/logs/up.log",
            "(withheld) failed with status 7:\n(withheld) Connection refused\n(withheld)\n"
            "Its whole output is in logs/up.log",
        ),
    ],
)
def test_a_message_keeps_the_labs_own_words(text, shown):
    once = own_words(text, frozenset({"vm1"}), quoted=True)
    assert once == (shown or text)
    assert own_words(once, frozenset({"vm1"}), quoted=True) == once


@pytest.mark.parametrize(
    ("level", "is_shown"),
    [("aes-128-gcm", True), ("-O2 -flto", True), (65536, True), ("a=b", False), ("k3" * 9, False)],
)
def test_a_compared_level_is_shown_if_it_is_a_label_or_public(level, is_shown):
    assert (outgoing_level(own_plan("x"), "mode", level) == level) == is_shown
    assert outgoing_level(own_plan("x", public=["login"]), "login", level) == level
