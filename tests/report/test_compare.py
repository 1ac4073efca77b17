import json

import pytest
from click.testing import CliRunner

from smmlab.cli import smmlab
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from tests.report.made_up import MARKUP
from tests.results.fake_runs import fill, new_run

FACTS = {
    "firmware": "one",
    "kernel": "6.1",
    "microcode": "0x1",
    "mitigations": {"meltdown": "PTI", "mds": "Vulnerable"},
    "openssl": "3.0",
    "accelerator": "tcg",
}
SMM = {"mode": "smm", "size": 1024, "tls": "1.2"}


def at(rate):
    return lambda cell, n: (rate + n) * (0.5 if cell["mode"] == "smm" else 1)


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("room"))
    first = new_run(lab, ["old", "twin", "new"])
    for host in ("old", "twin"):
        fill(
            first, at(100), host, platform="penryn", provenance={**FACTS, f"h2load on {host}": "1"}
        )
    newer = {"openssl": MARKUP, "mitigations": {"meltdown": "Not affected", "mds": "Vulnerable"}}
    fill(
        first,
        at(200),
        "new",
        platform="modern",
        provenance={**FACTS, **newer, "h2load on new": "1"},
    )
    second = fill(new_run(lab, ["old"], quick=False), at(100), "old", platform="penryn")
    fill(new_run(lab, ["other"], experiment="transitions"), lambda *_: 1, "other")
    new_run(lab, ["dead"]).add_failure("dead", "it did not boot")
    return lab, first.path.name, second.path.name


def compare(room, *arguments):
    command = ["-C", str(room[0].root), "compare", *arguments]
    printed = CliRunner().invoke(smmlab, command, catch_exceptions=False).stdout
    return json.loads(printed) if "--json" in arguments else printed


def test_two_hosts_with_what_else_differs(room):
    (pair,) = compare(room, "twin", "new", "--json")
    (cell,) = (cell for cell in pair["cells"] if cell["factors"] == SMM)
    assert (pair["a"]["run"], pair["b"]["emulated"]) == (room[1], True)
    assert (cell["verdict"], cell["basis"]) == ("too few repetitions to judge", "one run each")
    assert cell["ratio"] == {
        "median": 203.5 / 103.5,
        "low": pytest.approx(1.8, abs=0.05),
        "high": pytest.approx(2.15, abs=0.05),
        "count": 6,
        "is_range": False,
    }
    assert cell["a_to_baseline"]["median"] == cell["b_to_baseline"]["median"] == 0.5
    assert [tuple(each.values()) for each in pair["differences"]] == [
        ("platform", "penryn", "modern"),
        ("mitigations / meltdown", "PTI", "Not affected"),
        ("openssl", "3.0", MARKUP),
    ]


def test_the_terminal_says_the_same(room):
    text = " ".join(compare(room, "twin", "new").split())
    assert "smm, 1 KiB 51.8 102 1.97 one run each cannot tell" in text
    assert "The same on both: firmware, kernel, microcode, accelerator." in text
    assert "twin (emulated)" in text
    assert MARKUP in text


def test_a_platforms_hosts_are_not_pooled(room):
    pairs = compare(room, "penryn", "modern", "--json")
    assert [(pair["a"]["host"], pair["b"]["host"]) for pair in pairs] == [
        ("old", "new"),
        ("twin", "new"),
    ]


def test_runs_pair_by_host_and_what_was_not_recorded_is_not_called_the_same(room):
    (pair,) = compare(room, f"results/{room[1]}/", room[2], "--json")
    assert (pair["a"]["host"], pair["b"]["host"]) == ("old", "old")
    assert {cell["verdict"] for cell in pair["cells"]} == {"no clear difference"}
    assert {cell["factors"]["size"] for cell in pair["cells"]} == {1024, 1 << 20}
    differences = {each["what"]: (each["a"], each["b"]) for each in pair["differences"]}
    assert differences["fixed / concurrency"] == ("2", "4")
    assert differences["kernel"] == ("6.1", "(not recorded)")
    assert differences["mitigations"] == ("(recorded)", "(not recorded)")


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        ("twin", "modren", "Did you mean modern?"),
        ("twin", "other", "the first has handshake, and the second transitions"),
        ("new", "modern", "name the same results"),
        ("dead", "new", "dead has no valid samples: it did not boot"),
    ],
)
def test_what_cannot_be_compared_says_why(room, a, b, cause):
    with pytest.raises(UsageError, match=cause):
        compare(room, a, b)
