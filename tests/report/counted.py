"""Runs that count instructions, with figures like a real VM's."""

import random

from tests.results.fake_runs import fill, new_run

COUNTS = {
    "nginx": 2_500_000,
    "openssl": 2_500_000,
    "inprocess": 3_000_000,
    "process": 3_003_000,
    "smm": 3_112_500,
    "sealed": 4_000_000,
    "tpm": 2_250_000,
}


def counted_run(lab, hosts=("vm1",)):
    """P-256 comes first, so that a headline must choose X25519."""
    lab.experiments.mkdir(exist_ok=True)
    (lab.experiments / "instructions.yml").write_text(f"""
        tool: h2load
        metric: instructions
        factors: {{mode: [{", ".join(COUNTS)}], group: [P-256, X25519]}}
        fixed: {{tls: 1.3, size: 1KiB, concurrency: 1}}
        baseline: nginx
        repetitions: 6
    """)
    return new_run(lab, hosts, quick=False, experiment="instructions")


def count(folder, host="vm1", smm_bits=64, changed=(), **setup):
    chance, counts = random.Random(f"{host}{changed}"), COUNTS | dict(changed)

    def instructions(cell, _):
        more = 700_000 * (cell["group"] == "P-256")
        return (counts[cell["mode"]] + more) * chance.gauss(1, 0.0001)

    return fill(folder, instructions, host, smm_bits=smm_bits, **setup)
