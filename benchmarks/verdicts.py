"""How often a report and `compare` call noise a difference, and how often they find a real one."""

import tempfile
from itertools import product
from pathlib import Path

from smmlab.core.modes import all_modes
from smmlab.core.places import Lab
from tests.report.noisy import NOISES, SHARING, NoisyLab

REPORTS, COMPARISONS, WITH_A_DIFFERENCE = 1000, 200, 40
SIZES = 3


def reports(lab: Lab) -> None:
    print("| Repetitions | Noise | Hosts | Any false verdict | 10% slower found | 0.4 found |")
    print("|---|---|---|---|---|---|")
    cases = [*((6, noise, 1) for noise in NOISES), (6, "3%", 3), (9, "3%", 1), (30, "3%", 1)]
    for repetitions, noise, hosts in cases:
        noisy = NoisyLab(lab, f"{repetitions} {noise} {hosts}", repetitions, noise)
        false = sum(bool(noisy.report({}, hosts)) for _ in range(REPORTS)) / REPORTS
        shares = [false]
        for speed in (0.9, 0.4):
            called = (noisy.report({"openssl": speed}, hosts) for _ in range(WITH_A_DIFFERENCE))
            found = sum(modes.count("openssl") for modes in called)
            shares.append(found / (SIZES * hosts * WITH_A_DIFFERENCE))
        show([repetitions, noise, hosts], shares)


def comparisons(lab: Lab) -> None:
    print("\n| Runs a side | Noise between runs is drawn for | Repetitions | Any false verdict "
          "| One mode 30% slower found | All at half found |")  # fmt: skip
    print("|---|---|---|---|---|---|")
    halved = dict.fromkeys(all_modes(), 0.5)
    for runs, sharing, repetitions in product((1, 4), SHARING, (9, 30)):
        noisy = NoisyLab(lab, f"{runs} {sharing} {repetitions}", repetitions, "3%", 0.03, sharing)
        shares = [sum(bool(noisy.compare({}, runs)) for _ in range(COMPARISONS)) / COMPARISONS]
        for speeds in ({"smm": 0.7}, halved):
            called = (noisy.compare(speeds, runs) for _ in range(WITH_A_DIFFERENCE))
            found = sum(modes.count("smm") for modes in called)
            shares.append(found / (SIZES * WITH_A_DIFFERENCE))
        show([runs, sharing, repetitions], shares)


def show(case: list[object], shares: list[float]) -> None:
    entries = [*map(str, case), *(f"{100 * share:.1f}" for share in shares)]
    print(f"| {' | '.join(entries)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        reports(Lab(Path(folder)))
        comparisons(Lab(Path(folder)))
