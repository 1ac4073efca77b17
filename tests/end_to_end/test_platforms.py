"""A mixed lab, and a VM that is given a ROM which does not boot."""

import pytest

from smmlab.core.places import ASSETS
from smmlab.firmware.rom.image import Image
from tests.labs import new_lab

pytestmark = [pytest.mark.vm, pytest.mark.slow, pytest.mark.timeout(2400)]

SHORT_HANDSHAKE = """\
tool: h2load
factors: {mode: [nginx, openssl, inprocess, process, smm], size: 1KiB, tls: 1.2}
baseline: nginx
repetitions: 1
fixed: {concurrency: 2}
settings: {sample_seconds: 0.2}
"""


def test_the_three_platform_example_runs_from_one_up_beside_a_dead_host(tmp_path):
    example = (ASSETS / "examples" / "three-platforms.ini").read_text()
    inventory = f"[vm]\ndead vm_cpu=nonesuch\n{example}\n[all:vars]\nbench_experiments=handshake\n"
    with new_lab(tmp_path / "lab", inventory) as lab:
        (lab.experiments / "handshake.yml").write_text(SHORT_HANDSHAKE)
        done = lab.run("up", status=1)
        assert done.stderr.count(" failed at ") == 1
        assert "dead failed at" in done.stderr
        measured = {(row["host"], row["mode"]) for row in lab.samples() if row["valid"] == "true"}
        assert len(measured) == 14
        assert {host for host, mode in measured if mode == "smm"} == {"penryn", "modern"}
        assert len({row["platform"] for row in lab.samples()}) == 3
        assert (
            "the stock firmware has no enclave" in (lab.results / "report/index.html").read_text()
        )
        assert "rdrand" in lab.ask("info --mode smm", "modern")["entropy_sources"]

        assert not (lab.backups / "core2").exists()
        refusal = lab.ssh("/opt/smmlab/bin/smmlab-ctl info --mode smm", "core2", check=False)
        assert refusal.returncode != 0
        assert "coreboot" in refusal.stderr


def test_a_rom_that_passes_the_checks_but_does_not_boot_is_rolled_back(empty_lab):
    empty_lab.run("up", "--no-run")
    before = empty_lab.status()["firmware"]
    good = Image((empty_lab.firmware / "q35" / "coreboot.rom").read_bytes())
    payload = good.files["fallback/payload"].stored
    bad = empty_lab.root / "bad.rom"
    other_build = good.data.replace(good.build_id.encode(), b"0" * 16)
    bad.write_bytes(other_build.replace(payload, bytes(len(payload))))
    empty_lab.inventory.write_text("[vm]\nvm1 power_boot_timeout=90\n")

    said = empty_lab.run("flash", "--rom", bad, status=1).stderr
    assert "the new firmware did not start" in said
    assert "is up again" in said
    assert (empty_lab.host_state("vm1") / "chip.bin").read_bytes() == good.data
    assert empty_lab.status()["firmware"] == before

    factory = min((empty_lab.backups / "vm1").iterdir())
    empty_lab.run("restore", factory.name)
    assert "smmlab" not in empty_lab.status()["firmware"]
