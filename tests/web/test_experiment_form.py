import codecs
import re

import pytest
from playwright.sync_api import expect

from smmlab.core.places import ASSETS
from smmlab.experiment.load import load_experiment
from tests.labs import DrivenLab
from tests.report.made_up import MARKUP
from tests.web.browser import PHONE, browser_page, press, serving, shows, tab_to, type_into

FILE = """\
# Why we measure this.
---
tool: h2load   # not wrk
factors:
    # The walls.
    mode:
      - nginx  # the baseline
      # - tpm
      - smm
    size: [1KiB,  4KiB]  # small pages

fixed: {tls: 1.3}
baseline: nginx
# The end.
"""
EDIT = "/experiments/mine/edit"
SHIPPED = sorted(path.stem for path in (ASSETS / "experiments").glob("*.yml"))


@pytest.fixture
def file(lab):
    lab.experiments.mkdir()
    (lab.experiments / "mine.yml").write_text(FILE)
    return lab.experiments / "mine.yml"


def submit(client, changes, address=EDIT, page=None):
    return client.post(address, (page or client.get(address)).fields | changes)


def save(client, changes, address=EDIT, page=None):
    return submit(client, {"save": "1"} | changes, address, page)


def test_only_the_changed_lines_change_and_every_comment_stays(client, file):
    changes = {"factors.mode": "nginx, process", "factors.size": "1MiB, 2MiB", "repetitions": "6"}
    assert "4 cells x 6 repetitions" in save(client, changes | {"factors.batch": "8"}).words
    assert file.read_text() == (
        "# Why we measure this.\n---\ntool: h2load   # not wrk\nfactors:\n    # The walls.\n"
        "    # the baseline\n    # - tpm\n    mode: [nginx, process]\n"
        "    size: [1MiB, 2MiB]  # small pages\n\nfixed: {tls: 1.3, batch: 8}\n"
        "baseline: nginx\nrepetitions: 6\n# The end.\n"
    )


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_file_is_saved_as_it_was_from_each_of_its_parts(client, lab, name):
    address = f"/experiments/{name}/edit"
    page = client.get(address)
    assert page.fields["view"].startswith("part:")
    for view in re.findall(r'name="go" value="(part:\w+)"', page.html):
        page = submit(client, {"go": view}, address, page)
        assert page.fields["view"] == view
    assert "Saved as" in save(client, {}, address, page).words
    shipped = (ASSETS / "experiments" / f"{name}.yml").read_bytes()
    assert (lab.experiments / f"{name}.yml").read_bytes() == shipped


def test_a_part_changes_alone_though_others_share_its_anchors(client, lab):
    before = load_experiment("interference", lab)
    address = "/experiments/interference/edit"
    assert "through an anchor" in save(client, {"quick": ""}, address).words
    quick = client.get(address).fields["quick"].replace("sample_seconds: 1", "sample_seconds: 3")
    save(client, {"factors.source": "none, long", "quick": quick}, address)
    after = load_experiment("interference", lab)
    assert after.full_plans[0].factor("source").levels == ["none", "long"]
    assert after.quick_plans[0].settings == {"sample_seconds": 3}
    assert after.full_plans[1:] == before.full_plans[1:]
    assert after.quick_plans[1:] == before.quick_plans[1:]


@pytest.mark.parametrize(
    ("mark", "encoding", "ending"),
    [(codecs.BOM_UTF8, "utf-8", "\r\n"), (codecs.BOM_UTF16_LE, "utf-16-le", "\n")],
)
def test_a_file_keeps_its_encoding_and_line_endings(client, file, mark, encoding, ending):
    def saved(text):
        return mark + text.replace("\n", ending).encode(encoding)

    file.write_bytes(saved(FILE))
    file.chmod(0o600)
    save(client, {"baseline": "smm"})
    assert file.read_bytes() == saved(FILE.replace("baseline: nginx", "baseline: smm"))
    assert file.stat().st_mode & 0o777 == 0o600


def test_each_error_is_beside_its_field_and_nothing_is_saved(client, file):
    changes = {
        "factors.mode": "nginx, smn",
        "factors.kernel_arguments": "default, isolcpus=2,3",
        "repetitions": "0",
        "precision": "close",
        "settings.sample_seconds": "long",
        "exclude": "- {mode: smm",
    }
    page = save(client, changes)
    assert (page.status, page.errors.keys()) == (422, changes.keys())
    assert "did you mean smm?" in page.errors["factors.mode"]
    assert "quote it" in page.errors["factors.kernel_arguments"]
    assert page.fields.items() >= changes.items()
    assert file.read_text() == FILE


@pytest.mark.parametrize(
    ("changes", "field", "cause"),
    [
        ({"baseline": "tpm"}, "baseline", "not among the levels"),
        ({"factors.size": "1KiB, 1024"}, "factors.size", "repeats"),
        ({"factors.mode": ""}, "factors", "also needs mode"),
        ({"repetitions": "99999"}, "factors", "over the limit"),
        ({"budget": "1h"}, "budget", "needs a precision"),
        ({"exclude": "- {mode: tpm}"}, "exclude", "mode: tpm is not among"),
        ({"quick": "factors: {size: huge}"}, "quick", "factors.size"),
        ({"factors.variant": "default, absent"}, "factors.variant", "absent"),
        ({"name": "../outside"}, "name", "letters"),
        ({"name": "handshake"}, "name", "already"),
    ],
)
def test_a_fault_of_the_whole_plan_finds_its_field(client, file, changes, field, cause):
    errors = save(client, changes).errors
    assert (list(errors), cause in errors[field]) == ([field], True)
    assert [path.read_text() for path in file.parent.iterdir()] == [FILE]


def test_a_file_that_an_editor_changed_meanwhile_is_not_overwritten(client, lab, file):
    page = client.get(EDIT)
    file.write_text(FILE + "repetitions: 7\n")
    refused = save(client, {"description": "from the page"}, page=page)
    assert "changed since you opened it" in refused.errors["name"]
    save(client, {"name": "copy"}, page=refused)
    assert file.read_text() == FILE + "repetitions: 7\n"
    assert load_experiment("copy", lab).full_plans[0].description == "from the page"


def test_typed_text_stays_text(client, lab, file):
    typed = f'{MARKUP}: "a" # b, *c &d'
    page = save(client, {"description": typed})
    assert load_experiment("mine", lab).full_plans[0].description == typed
    for shown in (page, client.get("/experiments"), client.get(EDIT)):
        assert "&lt;b id=typed" in shown.html
        assert "<b id=typed" not in shown.html


def test_a_labs_own_tool_gets_its_fields_with_no_web_code(client, lab):
    (lab.root / "measuring_tools").mkdir()
    (lab.root / "measuring_tools/kettle.py").write_text(
        "from pydantic import BaseModel, Field\n"
        "from smmlab.measure.levels import whole_number\n"
        "from smmlab.measure.tool import Tool\n"
        "from smmlab.results.records import Metric\n"
        "class Settings(BaseModel):\n"
        "    patience: int = Field(60, description='how long to watch it')\n"
        "time = Metric(label='Time to boil', unit='s', better='lower', main=True)\n"
        "TOOL = Tool({'cups': whole_number('of water', 1, 8)}, {'time': time}, Settings, None,\n"
        "            lambda given: given['patience'])\n"
    )
    page = submit(client, {"tool": "kettle"}, "/new-experiment")
    for said in ("Of water, from 1 to 8", "Time to boil", "How long to watch it; 60 by default"):
        assert said in page.words
    assert "factors.mode" not in page.fields
    changes = {"name": "tea", "factors.cups": "1, 4", "baseline": "1", "settings.patience": "90"}
    assert "about 30 min" in save(client, changes, "/new-experiment", page).words
    assert load_experiment("tea", lab).full_plans[0].cells == [{"cups": 1}, {"cups": 4}]


def test_a_command_of_ones_own_can_be_the_tool(client, lab):
    page = submit(client, {"tool": "own"}, "/new-experiment")
    changes = {
        "name": "own",
        "tool.command": 'cd /tmp # first\r\necho "took $way"',
        "tool.packages": "bc, time",
        "tool.metrics": "took: {pattern: 'took (\\d+)', unit: ms, better: lower}",
        "factors": "way: [1, 2]",
        "baseline": "way: 2",
    }
    assert "runs this as root" in save(client, changes, "/new-experiment", page).words
    (plan,) = load_experiment("own", lab).full_plans
    assert plan.own_tool["command"] == 'cd /tmp # first\necho "took $way"'
    assert plan.own_tool["packages"] == ["bc", "time"]
    assert (plan.main_metric, plan.baseline.level) == ("took", 2)


def test_what_is_typed_passes_between_the_form_and_the_text(client, file):
    text = submit(client, {"repetitions": "7", "go": "text"})
    assert "repetitions: 7" in text.fields["text"]
    edited = text.fields["text"].replace("4KiB", "8KiB")
    form = submit(client, {"text": edited, "go": "part:"}, page=text)
    assert (form.fields["repetitions"], form.fields["factors.size"]) == ("7", "1KiB, 8KiB")
    assert file.read_text() == FILE
    kept = submit(client, {"repetitions": "many", "go": "text"}, page=form)
    assert (kept.fields["repetitions"], list(kept.errors)) == ("many", ["repetitions"])


@pytest.mark.parametrize("text", ["tool: [h2load\n", "tool: wrk\n", "tool: h2load\nfactors: 3\n"])
def test_a_file_that_fits_no_form_is_mended_as_text(client, file, text):
    file.write_text(text)
    page = client.get(EDIT)
    assert list(page.errors) == ["text"]
    assert "over the limit" in save(client, {"text": FILE + "#" * 70_000}).errors["text"]
    save(client, {"text": FILE.replace("\n", "\r\n")})
    assert file.read_bytes() == FILE.encode()


def test_the_form_follows_its_tool_and_keeps_what_was_typed(lab):
    with serving(DrivenLab(lab.root)) as address, browser_page(**PHONE) as page:
        page.goto(address)
        press(page, "link", "Experiments")
        press(page, "link", "New experiment")
        type_into(page, "Description", "kept")
        page.get_by_role("button", name="process", exact=True).click()
        expect(page.locator(".cells li")).to_have_text(["nginx", "smm", "process"])
        page.get_by_label("Tool", exact=True).select_option("tpm")
        expect(page.get_by_label("Operation")).to_be_visible()
        page.get_by_label("Tool", exact=True).select_option("h2load")
        expect(page.locator(".cells li")).to_have_text(["nginx", "smm", "process"])
        tab_to(page, page.get_by_label("Tool", exact=True))
        page.keyboard.type("tpm")
        expect(page.get_by_label("Operation")).to_be_visible()
        expect(page.get_by_label("Tool", exact=True)).to_be_focused()
        type_into(page, "Operation", "extend, sign")
        type_into(page, "Baseline", "extend")
        shows(page, "2 cells x 9 repetitions")
        press(page, "button", "Edit as text")
        expect(page.get_by_label("The file")).to_have_value(re.compile("description: kept"))
        leaving = "dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        assert page.evaluate(leaving) is False
