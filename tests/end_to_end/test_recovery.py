"""Interruptions, broken steps, and labs that share a controller."""

import signal
import subprocess
import urllib.error

import pytest

from tests.labs import new_lab

pytestmark = [pytest.mark.vm, pytest.mark.slow]


def start_until(lab, text, *arguments):
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        lab.command(*arguments), stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True
    )
    assert any(text in line for line in process.stdout), process.stderr.read()
    return process


def test_up_recovers_from_an_interruption_at_each_step(empty_lab):
    for step in ("Make the VM's chip", "Flash the chip", "Compare the host", "certify each key"):
        process = start_until(empty_lab, step, "up", "--no-run")
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=120)
        assert process.returncode == 130
        assert "Interrupted at" in said
        assert str(empty_lab.logs) in said
    empty_lab.run("up", "--no-run")
    assert empty_lab.fetch(empty_lab.urls()["smm"])


def test_a_failed_step_is_named_and_up_recovers(empty_lab):
    empty_lab.inventory.write_text("[vm]\nvm1 vm_cpu=nonesuch\n")
    said = empty_lab.run("up", "--no-run", status=1).stderr
    assert 'vm1 failed at "Flash the chip' in said
    assert "nonesuch" in said
    assert str(empty_lab.logs) in said
    empty_lab.inventory.write_text("[vm]\nvm1 vm_memory=1G server_workers=2\n")
    empty_lab.run("up", "--no-run")
    assert empty_lab.fetch(empty_lab.urls()["smm"])


def test_two_labs_run_side_by_side(vm_lab, tmp_path):
    with new_lab(tmp_path / "second") as second:
        process = start_until(second, "Prepare the controller", "up", "--no-run")
        assert "is in use by" in second.run("down", status=2).stderr
        process.communicate()
        assert process.returncode == 0
        assert second.fetch(second.urls()["smm"])
        with pytest.raises(urllib.error.URLError, match="CERTIFICATE_VERIFY_FAILED"):
            second.fetch(vm_lab.urls()["smm"])
        second.run("down")
    assert vm_lab.fetch(vm_lab.urls()["smm"])


def test_servers_start_at_boot_again_after_a_spell_without_them(vm_lab):
    inventory = vm_lab.inventory.read_text()
    try:
        vm_lab.inventory.write_text("[vm]\nvm1 server_modes=none\n")
        vm_lab.run("up", "--no-run")
    finally:
        vm_lab.inventory.write_text(inventory)
        vm_lab.run("up", "--no-run")
    assert vm_lab.ssh("systemctl is-enabled smmlab@nginx").stdout.strip() == "enabled"
