import json

import jsonschema
import pytest
import yaml

from smmlab.core.errors import UsageError
from smmlab.core.modes import all_modes
from smmlab.core.places import ASSETS, Lab
from smmlab.experiment.dry_run import describe_plan
from smmlab.experiment.load import load_experiment
from smmlab.experiment.schema import experiment_schema
from smmlab.measure.tool import find_tool

SHIPPED = ASSETS / "experiments"
CLEAN = """\
tool: h2load
factors:
  mode: [nginx, smm]
  size: [1024]
  tls: ["1.2"]
baseline: nginx
"""
OWN = """\
tool:
  command: echo "$n"
  metrics:
    count: {pattern: (.+), unit: 1, better: higher}
factors: {n: [1, 2]}
baseline: 1
"""
BOOTING = CLEAN.replace("baseline", "  kernel_arguments: {}\nbaseline")
PART = "{tool: h2load, factors: {mode: nginx}, baseline: nginx}"
MANY = f"{list(range(1, 1001))}"


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "experiments").mkdir()
    return Lab(tmp_path)


def load(lab, content):
    data = content.encode() if isinstance(content, str) else content
    (lab.experiments / "mine.yml").write_bytes(data)
    return load_experiment("mine", lab)


def test_the_shipped_experiment_covers_every_mode(lab):
    experiment = load_experiment("handshake", lab)
    (full,), (quick,) = experiment.full_plans, experiment.quick_plans
    for plan, repetitions in ((full, 9), (quick, 6)):
        assert plan.factor("mode").levels == list(all_modes())
        sizes = plan.factor("size").levels
        assert (sizes[0], sizes[-1], plan.repetitions) == (1024, 1 << 20, repetitions)
    assert full.factor("tls").levels == ["1.2", "1.3"]
    described = describe_plan(quick, "here")
    assert "  smm, 1 MiB, TLS 1.2\n" in described
    assert "21 cells x 6 repetitions = 126 samples" in described


def test_the_labs_own_file_comes_first_and_paths_work(lab):
    path = lab.experiments / "handshake.yaml"
    path.write_text(CLEAN)
    for given in ("handshake", str(path), "experiments/handshake.yaml"):
        assert load_experiment(given, lab).path == path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("[1024]", "1KiB"),
        CLEAN.replace("[1024]", "[1 kib]"),
        CLEAN.replace('["1.2"]', "1.2"),
        CLEAN.replace('["1.2"]', "TLSv1.2"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("nginx, smm", "nginx,smm").replace("1024", '" 1024 "'),
        CLEAN + "exclude:\n#  - {mode: smm}\nfixed:\nsettings:\nquick:\nrepetitions:\n",
    ],
)
def test_files_as_people_write_them_give_one_plan(lab, content):
    (plan,) = load(lab, content).quick_plans
    assert plan.cells == [{"mode": mode, "size": 1024, "tls": "1.2"} for mode in ("nginx", "smm")]
    assert (plan.repetitions, plan.quick) == (9, False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "tool: h2load\n", "line 7: tool: duplicate key, first given on line 1"),
        (CLEAN + "repetition: 3\n", "line 7: .*did you mean repetitions"),
        (CLEAN + "repetitions: 0\n", "line 7: repetitions: .*greater than or equal to 1"),
        (CLEAN + "repetitions: 50001\n", "100,002 samples a host, over the limit of 100,000"),
        (CLEAN + "settings: {sample_secs: 3}\n", "line 7: .*did you mean sample_seconds"),
        (CLEAN + "fixed: {concurency: 3}\n", "line 7: .*did you mean concurrency"),
        (CLEAN + "fixed: {size: 3}\n", "line 7: fixed.size: it is under factors too"),
        (CLEAN + "fixed: {cores: [1, 2]}\n", "line 7: fixed.cores: expected one value"),
        (CLEAN + "fixed: {cipher: 'a;b'}\n", "line 7: .*unknown cipher suite"),
        (CLEAN + "fixed: {kernel_arguments: 'a $(b)'}\n", "line 7: .*cannot pass"),
        (CLEAN + "exclude: {mode: process}\n", "line 7: .*process is not among"),
        (CLEAN + "exclude: {size: 1KiB}\n", "line 7: exclude: it leaves no cell"),
        (CLEAN + "exclude: {mode: nginx}\n", "baseline 'nginx' is not among"),
        (CLEAN + "precision: 5\n", "line 7: .*such as 5%"),
        (CLEAN + "precision: 5%\nbudget: 20\n", "line 8: .*with its unit"),
        (CLEAN + "precision: 5%\nrepetitions: 3\n", "either, not both"),
        (CLEAN + "budget: 1h\n", "needs a precision"),
        (CLEAN + "metric: request_per_second\n", "did you mean requests_per_second"),
        (OWN.replace("(.+)", ".+"), "line 4: .*needs one \\(group\\)"),
        (OWN.replace("(.+)", "(.+"), "line 4: .*not a regular expression"),
        (OWN.replace("unit: 1", "unit: KB/s"), "line 4: .*ambiguous"),
        (OWN.replace("unit", "units"), "line 4: .*did you mean unit"),
        (OWN.replace(", better: higher", ""), "line 4: .*higher or lower"),
        (OWN.replace('"$n"', "a{{ n }}"), 'line 2: .*write "\\$n"'),
        (OWN.replace("{n:", "{PATH:"), "line 5: .*small letters"),
        (OWN.replace("{n:", "{host:"), "line 5: .*column of the export"),
        (OWN.replace("2]}", "2], m: 1}"), "line 6: .*1 is a level of n and m"),
        (OWN.replace("tool:", "tool:\n  packages: [--purge]"), "line 2: tool.packages"),
        pytest.param(
            OWN.replace("[1, 2]", f"{MANY}, a: {MANY}, b: {MANY}"), "over the limit", id="vast"
        ),
        (CLEAN + "settings: {sample_seconds: nan}\n", "line 7: settings.sample_seconds"),
        (CLEAN + "quick:\n  factors: {mode: smm}\n", "line 8: .*baseline 'nginx' is not among"),
        (CLEAN.replace("smm", "sm"), "line 3: factors.mode: .*did you mean smm"),
        (CLEAN.replace("1024", "1KB"), "line 4: .*write it as 1024, 1KiB"),
        (CLEAN.replace("1024", "1024, 1KiB"), "line 4: .*1KiB repeats"),
        (CLEAN.replace("1024", "1,024"), "line 4: .*if 1,024 is one value"),
        (CLEAN.replace("1024", "1,500"), "line 4: .*if 1,500 is one value"),
        (OWN.replace("[1, 2]", "[1, 2,500]"), "line 5: .*if 2,500 is one value"),
        (OWN.replace("[1, 2]", "[1,2,000]"), "line 5: .*if 2,000 is one value"),
        (BOOTING.format("[default, mitigations=auto,nosmt]"), "line 6: .*auto,nosmt is one value"),
        (BOOTING.format("[isolcpus=2,3]"), "line 6: .*isolcpus=2,3 is one value"),
        (BOOTING.format("default, pti=off"), r"line 6: .*write \[default, pti=off\]"),
        (BOOTING.format("[on, off]"), "line 6: .*on is no kernel argument"),
        (OWN.replace("{n: [1, 2]}", "\n  n: 1\n  m: 2, 4"), r"line 7: .*write \[2, 4\]"),
        (OWN.replace("{n: [1, 2]}", "\n  n: 1\n  m:"), "line 7: factors.m: it needs a level"),
        (CLEAN + "metric: latency_p99\n", "line 7: .*no cell measures .*connections: kept"),
        (CLEAN + "metric: connections_per_second\nfixed: {http: 2}", "line 7: .*connections: new"),
        (CLEAN + "metric: cpu_use_core\n", "line 7: .*cannot be the main metric; choose from"),
        (CLEAN + "fixed: {http: 2, resumption: on}\n", "line 2: .*no cell can run: .*to resume"),
        (CLEAN + 'description: "\\ud800"\n', "names no character"),
        (CLEAN + 'description: "\\U99999999"\n', "names no character"),
        (CLEAN + "<<: a\n", "one alias"),
        (OWN.replace("(.+)", "'(a{99999999999999})'"), "line 4: .*not a regular expression"),
        (OWN.replace("count", "Count"), "line 4: tool.metrics.Count: .*small letters"),
        (f"parts:\n  a b: {PART}\n  a-b: {PART}", "line 3: .*named mine-a-b, as an earlier"),
        (CLEAN.replace("1024", "1GiB"), "from 1 to 256 MiB"),
        (CLEAN.replace("1024", ""), "line 4: factors.size: .*at least 1"),
        (CLEAN.replace("1.2", "1.1"), "line 5: .*choose from 1.2, 1.3"),
        (CLEAN.replace("  mode", "  #"), "also needs mode"),
        (CLEAN.replace("h2load", "wrk"), "line 1: tool: there is no tool 'wrk'"),
        (CLEAN.replace("baseline", "#"), "baseline: this key is required"),
        (CLEAN.replace("  size", "\tsize"), "line 4: not valid YAML"),
        (b"description: caf\xe9\n", "not UTF-8"),
        ("", "expected `key: value`"),
        ("a: &a [*a]", "nested too deeply"),
        pytest.param("#" * 70_000, "limit of 64 KiB", id="huge"),
    ],
)
def test_a_bad_file_names_its_place_and_cause(lab, content, message):
    with pytest.raises(UsageError, match=rf"mine\.yml.*{message}"):
        load(lab, content)


@pytest.mark.parametrize(
    ("given", "message"), [("handshak", "did you mean handshake"), ("x/y.yml", "No such file")]
)
def test_an_absent_experiment_is_named(lab, given, message):
    with pytest.raises(UsageError, match=message):
        load_experiment(given, lab)


def test_exclusions_fixed_factors_and_parts(lab):
    first, second = load(
        lab,
        """
        parts:
          a:
            tool: h2load
            factors: {tls: [1.2, 1.3], mode: [nginx, smm], http: [h1, HTTP/2]}
            fixed: {size: 4KiB, group: prime256v1, resumption: no}
            exclude: [{mode: smm, tls: 1.2}, {http: 2, tls: [TLSv1.3]}]
            baseline: {tls: 1.2}
          b: {tool: transitions, factors: {operation: [GetPid, empty_smi]}, baseline: getpid}
        """,
    ).full_plans
    assert (first.experiment, second.experiment) == ("mine-a", "mine-b")
    assert [tuple(cell.values()) for cell in first.cells] == [
        ("nginx", "1.2", "1.1"),
        ("nginx", "1.2", "2"),
        ("nginx", "1.3", "1.1"),
        ("smm", "1.3", "1.1"),
    ]
    held = {"size": 4096, "group": "P-256", "resumption": "off", "connections": "kept"}
    assert first.fixed.items() >= held.items()
    assert (first.baseline.factor, first.baseline.level) == ("tls", "1.2")
    assert second.cells == [{"operation": "getpid"}, {"operation": "empty-smi"}]


@pytest.mark.parametrize(
    ("factor", "typed", "levels"),
    [
        ("m", "[2,4,128,256]", [2, 4, 128, 256]),
        ("m", "[128,256]", [128, 256]),
        ("m", '", "', [", "]),
        ("size", "4GiB", [4 << 30]),
        ("kernel_arguments", "[Default, 'isolcpus=2,3']", ["default", "isolcpus=2,3"]),
        ("kernel_arguments", "[pti=on,pti=off]", ["pti=on", "pti=off"]),
        ("kernel_arguments", "mitigations=auto,nosmt", ["mitigations=auto,nosmt"]),
    ],
)
def test_levels_are_what_was_meant(lab, factor, typed, levels):
    content = OWN.replace("{n: [1, 2]}", f"\n  n: 1\n  {factor}: {typed}")
    assert load(lab, content).full_plans[0].factor(factor).levels == levels


def test_a_quoted_pattern_keeps_its_spaces(lab):
    (plan,) = load(lab, OWN.replace("(.+)", "' (.+) '")).full_plans
    assert plan.own_tool["metrics"]["count"]["pattern"] == " (.+) "


def test_a_part_can_take_anothers_keys(lab):
    content = f"parts:\n  a: &a {PART}\n  b:\n    factors: {{mode: [nginx, smm]}}\n    <<: *a"
    assert [len(plan.cells) for plan in load(lab, content).full_plans] == [1, 2]


def test_the_quick_form_keeps_the_full_ones_defaults(lab):
    content = CLEAN.replace("baseline", "  http: [1.1, 2]\nquick: {factors: {http: 1.1}}\nbaseline")
    experiment = load(lab, content)
    assert experiment.quick_plans[0].fixed == experiment.full_plans[0].fixed


def test_cpu_use_can_be_the_main_metric(lab):
    assert load(lab, CLEAN + "metric: cpu_use").full_plans[0].main_metric == "cpu_use"


def test_a_dry_run_counts_reboots_and_names_what_no_host_can_run(lab):
    extra = "  cipher: [TLS_AES_128_GCM_SHA256, ECDHE-ECDSA-AES128-SHA]\n"
    extra += "  kernel_arguments: [default, pti=off]\nbaseline"
    (plan,) = load(lab, CLEAN.replace("baseline", extra)).full_plans
    described = describe_plan(plan, "here")
    assert described.count("(not available: TLS_AES_128_GCM_SHA256 is no suite of TLS 1.2)") == 4
    assert "72 samples a host, with up to 10 reboots: about 9 min" in described


def test_the_papers_experiment_leaves_nothing_to_a_default(lab):
    transitions, web = load_experiment("paper", lab).full_plans
    assert {"empty-smi", "getpid", "open-close"} < set(transitions.factor("operation").levels)
    pinned = {"tls": "1.2", "load": "inside", "concurrency": 1, "resumption": "off"}
    assert web.fixed.items() >= pinned.items()
    stated = yaml.safe_load((SHIPPED / "paper.yml").read_text())["parts"]["web"]
    left_open = set(find_tool("h2load").own_factors) - {*stated["factors"], *stated["fixed"]}
    assert left_open == {"mtu"}


def test_the_schema_is_current():
    stored = json.loads((SHIPPED / "schema.json").read_text())
    assert stored == experiment_schema(), "run: python -m smmlab.experiment.schema"


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.yml")), ids=lambda path: path.stem)
def test_a_shipped_file_loads_and_fits_the_schema(lab, path):
    assert load_experiment(path.stem, lab).quick_plans[0].quick
    jsonschema.validate(yaml.safe_load(path.read_text()), experiment_schema())


@pytest.mark.parametrize(
    "content",
    [
        CLEAN + "repetition: 3\n",
        CLEAN + "settings: {clients: 3}\n",
        CLEAN.replace("size", "sise"),
        OWN.replace("better", "best"),
        "parts: {a: {tool: h2load}}",
    ],
)
def test_the_schema_finds_slips(content):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(content), experiment_schema())
