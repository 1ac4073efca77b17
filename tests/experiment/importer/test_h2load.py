import http.server
import json
import re
import subprocess
import textwrap
import threading

import pytest

from smmlab.core.errors import UsageError

LABELS = ("--host", "x1", "--experiment", "handshake")
STOPPED = "h2load's clients stopped early, so its rate is too low"
TOP = """\
$ h2load -H 'Authorization: hunter2' https://x1/
starting benchmark...
TLS Protocol: TLSv1.2
progress: 100% done

finished in 502.01ms, 398.40 req/s, 431.00KB/s
requests: 200 total, 200 started, 200 done, 200 succeeded, 0 failed, 0 errored, 0 timeout
status codes: 200 2xx, 0 3xx, 0 4xx, 0 5xx
"""
TRAFFIC = "traffic: 1B (1) total, 1B (1) headers (space savings 0.00%), 200.00KB (204800) data\n"
TABLE = """\
                     min         max         mean         sd        +/- sd
time for request:      158us       1.20s      2.50ms       300us    80.00%
time for connect:     1.00ms      9.00ms      5.00ms      1.00ms    75.00%
"""
USUAL = TOP + TRAFFIC + TABLE
FORMS = {
    "1.6": TOP
    + "traffic: 1 bytes total, 1 bytes headers (space savings 0.00%), 204800 bytes data\n"
    + TABLE
    + "req/s (client)  :     398.40      398.40      398.40        0.00   100.00%\n",
    "1.69": f"""{TOP}{TRAFFIC}UDP datagram: 5 sent, 5 received
                 min         max         median     p95        p99        mean         sd   +/- sd
request     :      158us       1.20s      1.00ms     7.00ms     9.00ms     2.50ms     300us   80.00%
     158us-  120.14ms [////////////////////////////////////////]( 99.50/ 99.50%)
connect     :     1.00ms      9.00ms      4.00ms     8.00ms     9.00ms     5.00ms    1.00ms   75.00%
""",
    "json": json.dumps(
        {
            "version": "v1",
            "measurements": {
                "duration": 0.502008,
                "request_per_second": 398.4,
                "requests": {"total": 200, "succeeded": 200, "failed": 0},
                "status_codes": {"2xx": 200, "3xx": 0, "4xx": 0, "5xx": 0},
                "traffic": {"data": 204800},
                "performance": {"request": {"min": 0.0001587, "max": 1.2034, "mean": 0.0025}},
            },
        }
    ),
    "powershell": USUAL.replace("\n", "\r\n").encode("utf-16"),
    "quoted": textwrap.indent(USUAL, ">   ").replace("  ", " \N{NO-BREAK SPACE}"),
    "log": textwrap.indent(USUAL, "\x1b[32m12:00:01\x1b[0m ") + "Job finished in 3s\n",
    "announced": "starting benchmark for smm\nstarting benchmark...\n" + USUAL,
    "clipped": USUAL[USUAL.index("finished") : USUAL.index("300us")],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_the_same_sample(home, form):
    home.import_file(FORMS[form], *LABELS)
    assert "Nothing new" in home.import_file(USUAL, *LABELS, "--run", "again", name="renamed")
    assert "Nothing new" in home.import_file(home.table())
    (sample,) = home.samples()
    assert (sample.status, sample.host, sample.factors) == ("valid", "x1", {"mode": ""})
    assert sample.metrics == {
        "requests_per_second": 398.4,
        "requests_succeeded": 200,
        "requests_failed": 0,
        "request_time_mean": 0.0025,
        "body_bytes_per_second": 407961.6,
    }
    assert not any(b"hunter2" in content for content in home.files().values() if content)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TOP + TRAFFIC, "line 9: h2load's output has no 'min max' line"),
        (TOP + TRAFFIC[:40] + "\n" + TABLE, "line 9: h2load's 'traffic' line is cut short"),
        (USUAL[: USUAL.index("0ms       300")], "line 11: .* no mean time"),
        (TOP + USUAL, "line 9: .* no 'traffic' line"),
        (USUAL + USUAL[USUAL.index("requests:") :], "line 13: .* no whole 'finished in'"),
        (USUAL + "starting benchmark...\n", "line 13: h2load starts here"),
        (FORMS["json"][:-9], "line 1: the JSON is cut short"),
        ("starting benchmark...\nprogress: 10% done\n" + USUAL, "line 1: h2load starts here"),
        ("ok: [a] => " + json.dumps({"stdout": USUAL}), "line 1: .* all on one line"),
        (json.dumps({"stdout_lines": USUAL.splitlines()}), "line 1: .* all on one line"),
        ("\nComplete requests:      50\n", "line 2: this is the output of ab .* CSV table"),
        ("  2 threads and 8 connections\n", "line 1: this is the output of wrk"),
        ("Summary:\n  Slowest:\t0.02 secs\n", "line 2: this is the output of hey"),
        ('{"transaction_rate": 9.5}', "line 1: this is the output of siege"),
        ('{"version": "v2"}', "line 1: this is not h2load's JSON: version"),
    ],
    ids=range(15),
)
def test_a_clipped_summary_is_named(home, text, cause):
    with pytest.raises(UsageError, match=f"given, {cause}"):
        home.import_file(text, *LABELS)
    assert home.files() == {}


def test_it_must_be_labelled(home):
    with pytest.raises(UsageError, match="needs --host and --experiment"):
        home.import_file(USUAL, "--host", "x1")
    with pytest.raises(UsageError, match="NAME=LEVEL"):
        home.import_file(USUAL, *LABELS, "--factor", "smm")


def test_modes_imported_in_turn_make_one_run(home):
    slower = USUAL.replace("2.50ms", "2.60ms")
    home.import_file(USUAL + slower, *LABELS, "--factor=mode=smm", "--platform=q35/max/tcg")
    home.command("import", "-", *LABELS, "--factor=mode=nginx", input=USUAL)
    home.import_file(USUAL.replace("2.50", "2.70"), *LABELS, "--factor=mode=smm")
    (run,) = home.runs()
    assert run.plan.baseline.level == "nginx"
    assert [setup.emulated for setup in run.setups.values()] == [True]
    taken = [(s.factors["mode"], s.repetition) for s in home.samples()]
    assert taken == [("smm", 1), ("smm", 2), ("nginx", 1), ("smm", 3)]
    assert all((home.results / run.id / s.raw).is_file() for s in home.samples())


class _Pages(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.answered = getattr(self, "answered", 0) + 1
        if self.path == "/200?five" and self.answered > 5:
            self.close_connection = True
            return
        self.send_response(int(self.path[1:4]))
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


def test_the_real_h2load(home):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Pages) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def h2load(status, *options):
            url = f"http://127.0.0.1:{server.server_port}/{status}"
            argv = ["h2load", "--h1", *options, url]
            return subprocess.run(argv, capture_output=True, text=True, timeout=60).stdout

        outputs = [h2load(status, "-n20", "-c2") for status in (200, 404, 302)]
        outputs.append(h2load(200, "-D1", "--warm-up-time=200ms", "--rps=50"))
        outputs.append(h2load("200?five", "-D1", "-c2"))
        server.shutdown()
    outputs.append(h2load(200, "-n3"))
    home.import_file("".join(outputs), *LABELS)
    assert [sample.reason for sample in home.samples()] == [
        None,
        "20 of 20 requests failed",
        "20 of the responses were not 2xx",
        None,
        STOPPED,
        "3 of 3 requests failed",
    ]
    plain, warmed_up = home.samples()[0], home.samples()[3]
    assert plain.metrics.keys() - warmed_up.metrics.keys() == {"body_bytes_per_second"}
    printed = [float(re.search(r"([\d.]+) req/s", output)[1]) for output in outputs]
    assert [sample.metrics["requests_per_second"] for sample in home.samples()] == printed
