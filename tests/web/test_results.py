import math
import re
import shutil
from itertools import pairwise

import pytest

from smmlab.results.annotations import annotate
from smmlab.results.nights import read_acceptances
from smmlab.results.records import Sample
from smmlab.web import results_watch
from tests.labs import DrivenLab
from tests.report.history.made_up import add_night, check, slow, steady
from tests.report.made_up import MARKUP, drifting, patchy, words
from tests.results.fake_runs import fill, new_run


def listed(client, query=""):
    return [link[6:] for link in client.get(f"/runs{query}").links if link.startswith("/runs/")]


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("/runs", "There are no runs yet"),
        ("/results", "There are no results yet"),
        ("/trends", "A trend needs two runs"),
        ("/compare?a=one&b=two", "there are no results"),
    ],
)
def test_an_empty_lab_says_what_is_missing(client, address, said):
    assert said in client.get(address).words


def test_runs_are_listed_newest_first_and_filtered(client, lab):
    ids = [run.id for run in steady(lab, 26)]
    other = add_night(lab, 30, lambda *_: 100, hosts=["x200"]).id
    assert listed(client) == [other, *ids[:1:-1]]
    assert listed(client, "?host=vm1&page=2") == [ids[0]]
    assert listed(client, "?host=x200") == [other]
    assert listed(client, "?experiment=handshake") == []
    assert listed(client, f"?text={ids[2][:4]}-{ids[2][4:6]}-{ids[2][6:8]}") == [ids[2]]
    filtered = client.get("/runs?host=x200").fields | {"text": ""}
    table = client.http.get("/export", query_string=filtered).text
    assert (other in table, ids[0] in table) == (True, False)
    assert client.get("/export?text=absent").status == 400
    annotate(lab, [ids[3]], label="before", note=MARKUP)
    assert listed(client, "?text=BEFORE+typed") == [ids[3]]
    assert "<b id=typed" not in client.get("/runs?text=before").html


@pytest.mark.parametrize("has_inotify", [True, False])
def test_each_change_under_results_is_noticed(lab, monkeypatch, has_inotify):
    def refuse():
        raise OSError("too many open files")

    if not has_inotify:
        monkeypatch.setattr(results_watch, "INotify", refuse)
    watch = results_watch.ResultsWatch(lab.results)
    versions = [watch.version]
    folder = new_run(lab, experiment="tpm")
    for change in (
        lambda: None,
        lambda: fill(folder, lambda _, n: 1 if n == 1 else None),
        lambda: folder.add_sample(next(folder.read_samples())),
        lambda: (folder.path / "scans").mkdir() or (folder.path / "scans/a.json").touch(),
        lambda: (folder.path / "scans/a.json").write_text("{}"),
        lambda: lab.results.rename(lab.root / "moved"),
        lambda: shutil.copytree(lab.root / "moved", lab.results),
    ):
        change()
        versions.append(watch.version)
        assert watch.version == versions[-1]
    assert len(set(versions)) == len(versions)


def test_a_run_has_the_reports_words_and_files_and_each_point_leads_to_its_samples(client, lab):
    folder = fill(new_run(lab), drifting)
    first = next(each for each in folder.read_samples() if each.factors["mode"] == "smm")
    retry = Sample(**first.model_dump() | {"attempt": 2})
    folder.add_sample(retry, f"{MARKUP}\x1b[2J")
    driven, name = DrivenLab(lab.root), folder.path.name
    page = client.get(f"/runs/{name}")

    driven.run("report", "--runs", name, "--out", lab.root / "out")
    report = words(lab.root / "out/index.html")
    assert report[report.rindex("Findings") : report.rindex("const form")].strip() in page.words
    files = [link for link in page.links if "file=" in link]
    written = {str(path.relative_to(lab.root / "out")) for path in lab.root.glob("out/*/*")}
    assert {link.partition("file=")[2] for link in files} == written
    for link in {("tables/" in link, link[-3:]): link for link in files}.values():
        stored = lab.root / "out" / link.partition("file=")[2]
        assert client.http.get(link).data == stored.read_bytes(), link
    assert client.http.get(page.link("/export")).text == driven.run("export", name).stdout

    samples = client.get(page.link("at.mode=smm&at.size=1024&"))
    assert "7 samples of" in samples.words
    raw = client.get([link for link in samples.links if "/samples/" in link][-1])
    assert f"{MARKUP}\\x1b[2J" in raw.words
    assert "<b id=typed" not in raw.html


def test_an_unfinished_or_damaged_run_says_so(client, lab):
    folder = fill(new_run(lab), patchy)
    with (folder.path / "samples.jsonl").open("a") as samples:
        samples.write("not a sample\n")
    page = client.get(f"/runs/{folder.path.name}")
    for said in ("vm1: 81 of 126 samples, 18 invalid", "Resume", "samples.jsonl is damaged"):
        assert said in page.words
    assert len([link for link in page.links if "/samples/" in link]) == 45
    assert "<b id=typed" not in page.html + client.get(page.link("/samples")).html
    (folder.path / "run.json").write_text("{")
    assert "cannot be used" in client.get("/runs").words
    assert "run.json is damaged" in client.get(f"/runs/{folder.path.name}").words


def test_two_runs_or_hosts_are_compared_as_the_command_does(client, lab):
    def level(host, _):
        return 100 if host == "vm1" else 50

    runs = [add_night(lab, night, level, hosts=["vm1", "x200"], noise=0).id for night in range(2)]
    page = client.get("/compare?a=vm1&b=x200")
    printed = DrivenLab(lab.root).run("compare", "vm1", "x200").stdout
    (row,) = (line for line in printed.splitlines() if line.split()[:1] == ["smm"])
    assert "0.50" in row
    assert " ".join(row.split()) in page.words
    assert client.http.get(page.link(".pdf")).data.startswith(b"%PDF")
    ticked = client.get(f"/compare?ticked=1&run={runs[1]}&run={runs[0]}")
    assert f"A vm1 (emulated), p, run {runs[0]} B vm1 (emulated), p, run {runs[1]}" in ticked.words
    assert "exactly two" in client.get(f"/compare?ticked=1&run={runs[0]}").words
    assert "Did you mean x200?" in client.get("/compare?a=vm1&b=x20").words


def test_a_runs_page_says_that_it_is_set_aside_and_why(client, lab):
    run = add_night(lab, 0, lambda *_: 100).id
    assert "set aside" not in client.get(f"/runs/{run}").words
    annotate(lab, [run], set_aside=True, note="<b>the fan broke")
    page = client.get(f"/runs/{run}")
    assert "This run is set aside" in page.words
    assert "&lt;b&gt;the fan broke" in page.html


def test_no_link_of_a_dense_chart_covers_the_next_night(client, lab):
    steady(lab, 90)
    chart = client.get("/trends").html.partition("</svg>")[0]
    found = re.findall(
        r'mode=smm[^>]*><title>[^<]*</title><circle cx="(.*?)" cy="(.*?)" r="(.*?)"', chart
    )
    circles = [list(map(float, each)) for each in found]
    assert len(circles) == 90
    for (*one, _), (*following, radius) in pairwise(circles):
        assert math.dist(one, following) > radius


def test_an_alarm_is_accepted_with_its_note(client, lab):
    steady(lab)
    assert "No regression." in client.get("/trends").words
    bad = [add_night(lab, night, slow("smm", 0.7)) for night in (20, 21, 22)]
    headline = check(lab, status=1).splitlines()[0]
    page = client.get("/trends")
    assert headline in page.words
    assert "1 sample of" in client.get(page.link(f"{bad[0].id}/samples?host=vm1&at.mode=smm")).words

    address = f"/trends/{headline.split()[1].rstrip(':')}/accept"
    assert client.post("/trends/ffffff/accept").status == 400
    assert client.post(address, {"note": "x" * 2001}).status == 400
    client.post(address, {"note": MARKUP})
    assert [each.note for each in read_acceptances(lab)] == [MARKUP]
    assert check(lab).startswith("Accepted")
    page = client.get("/trends")
    assert (MARKUP in page.words, "<b id=typed" in page.html) == (True, False)
    assert "Accept as" not in page.words
