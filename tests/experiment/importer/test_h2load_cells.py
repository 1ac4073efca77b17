"""What saved h2load output says of how it was run, beside its figures."""

import json

import pytest

from smmlab.core.errors import UsageError
from tests.experiment.importer.test_h2load import FORMS, LABELS, STOPPED


def output(rate=100, threads=(2,), warm_up=None, each=None, size=10, above="", seconds=2):
    """Of two seconds, which are timed if `warm_up` is a number. `each` is a client's rate."""
    count, each = int(rate * seconds), each or rate / sum(threads)
    kind = f"Timing-based test with {warm_up}s of warm-up time and 2s of main duration"
    kind = f"{count} total requests" if warm_up is None else kind
    spawned = (
        f"spawning thread #{n}: {c} total client(s). {kind}\n" for n, c in enumerate(threads)
    )
    took = seconds + (warm_up or 0)
    return f"""starting benchmark...
{"".join(spawned)}{above}
finished in {took:.2f}s, {rate:.2f} req/s, 1.00KB/s
requests: {count} total, {count} started, {count} done, {count} succeeded, 0 failed, 0 errored
status codes: {count} 2xx, 0 3xx, 0 4xx, 0 5xx
traffic: 1KB (1000) total, 1B (1) headers (space savings 0%), 1KB ({int(rate * took * size)}) data
                     min         max         mean         sd        +/- sd
time for request:      100us      9.00ms      2.00ms       300us    80.00%
req/s           :  {each:.2f}  {each:.2f}  {each:.2f}  0.00  100.00%
"""


def clipped(text):
    return text[text.index("finished in") :]


def cells(lab):
    (run,) = lab.runs()
    wholes = ((run.plan.whole(each.factors), each.repetition) for each in lab.samples())
    return [({n: level for n, level in cell.items() if level != ""}, n) for cell, n in wholes]


@pytest.mark.parametrize("pasted", [str, clipped])
def test_the_warm_ups_bytes_are_in_no_rate(home, pasted):
    home.import_file(pasted(output(100, warm_up=3)) + pasted(output(101, warm_up=0)), *LABELS)
    found = [(s.status, s.metrics.get("body_bytes_per_second")) for s in home.samples()]
    assert found == [("valid", None), ("valid", 1010)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (output(warm_up=0, each=900), STOPPED),
        (output(warm_up=1, threads=(2, 2), each=33), STOPPED),  # one died in the warm-up
        (clipped(output(warm_up=0, each=900)), STOPPED),
        (output(warm_up=0, above="Process Request Failure:1"), STOPPED),
        (output(warm_up=0, each=50.4), None),
        (output(each=900), None),  # with a count of requests, as --rate has, clients come and go
        (clipped(output(each=900, seconds=2.37)), None),
    ],
    ids=range(7),
)
def test_clients_that_stopped_early_spoil_a_timed_run(home, text, reason):
    home.import_file(text, *LABELS)
    assert [sample.reason for sample in home.samples()] == [reason]


@pytest.mark.parametrize("together", [True, False])
def test_numbers_of_clients_are_levels(home, together):
    outputs = [output(100, (1,)), output(200, (2, 2)), output(300, (16,)), output(201, (4,))]
    for text in ["".join(outputs)] if together else outputs:
        home.import_file(text, *LABELS)
    assert cells(home) == [({"concurrency": c}, n) for c, n in [(1, 1), (4, 1), (16, 1), (4, 2)]]
    assert "Nothing new" in home.import_file(clipped(outputs[1]), *LABELS)


def test_json_has_a_rate_for_each_client(home):
    for count, rates in ((100, [100]), (200, [50] * 4), (300, [100, 100, 250])):
        content = json.loads(FORMS["json"])
        content["measurements"] |= {"duration": 1.001, "request_per_second": count}
        content["measurements"]["requests"] |= {"total": count, "succeeded": count}
        figures = {"min": min(rates), "max": max(rates), "mean": sum(rates) / len(rates)}
        content["measurements"]["performance"]["request_per_second"] = figures | {"samples": rates}
        home.import_file(json.dumps(content), *LABELS)
    found = [(sample.factors["concurrency"], sample.reason) for sample in home.samples()]
    assert found == [(1, None), (4, None), (3, STOPPED)]


def test_ones_own_label_for_the_clients_stands_unless_it_hides_a_sweep(home):
    with pytest.raises(UsageError, match=r"clients \(1, 4\), so leave out --factor concurrency"):
        home.import_file(output(100, (1,)) + output(200, (4,)), *LABELS, "--factor=concurrency=4")
    for count in (1, 4):
        home.import_file(output(100 * count, (count,)), *LABELS, f"--factor=clients={count}")
    assert cells(home) == [({"clients": 1}, 1), ({"clients": 4}, 1)]


@pytest.mark.parametrize(
    ("factor", "levels", "ways"),
    [
        ("tls", ["1.2", "1.3"], [{"above": f"TLS Protocol: TLSv1.{n}"} for n in (2, 3)]),
        (
            "http",
            ["2", "1.1"],
            [{"above": f"Application protocol: {p}"} for p in ("h2", "http/1.1")],
        ),
        ("size", [10, 4096], [{"size": 10}, {"size": 4096}]),
        (
            "group",
            ["X25519", "P-256"],
            [{"above": f"Server Temp Key: {k} bits"} for k in ("X25519 253", "ECDH P-256 256")],
        ),
    ],
)
def test_summaries_that_were_run_differently_are_no_repetitions(home, factor, levels, ways):
    for rate, way in zip((100, 101, 102), [*ways, ways[0]], strict=True):
        home.import_file(output(rate, **way), *LABELS)
    found = [(cell[factor], repetition) for cell, repetition in cells(home)]
    assert found == [(levels[0], 1), (levels[1], 1), (levels[0], 2)]


def test_a_line_that_another_thread_printed_into_says_nothing(home):
    lines = [
        "Server Temp Key: X25519 253 bits\nCipher: A_B\nApplication protocol: h2",
        "Server Temp Key: X25519 Warm-up started for thread #3.\n253 bits",
        "Cipher: A_BWarm-up started for thread #1.\nApplication protocol: h2progress: 10% done",
    ]
    told = home.import_file("".join(output(100 + n, above=a) for n, a in enumerate(lines)), *LABELS)
    assert "differ" not in told
    assert cells(home) == [({"concurrency": 2}, n) for n in (1, 2, 3)]
