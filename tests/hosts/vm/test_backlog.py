"""Real QEMU, with a blank chip: its forwarded ports listen whatever the guest does."""

import pytest

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.hosts.vm import backlog, qemu
from tests.core.fake_lab import definition, fill, put_on_path, switch_of


@pytest.fixture
def lab(tmp_path):
    lab = fill(Lab(tmp_path / "Ada's lab: 100%"))
    folder = lab.host_state("vm1")
    (folder / "vm.json").write_text(definition().model_dump_json())
    # As far as QEMU looks, a kernel is its boot header.
    header = bytes(0x1F1) + b"\1" + bytes(16) + b"HdrS\x0f\x02" + bytes(9) + b"\1"
    (folder / "vmlinuz").write_bytes(header.ljust(4096, b"\1"))
    (folder / "kernel.sha256").unlink()
    yield lab
    qemu.stop(lab, "vm1")


def test_the_backlog_is_raised_with_no_right_to_trace(lab, tmp_path, monkeypatch):
    put_on_path(monkeypatch, tmp_path, "perl", "exit 1")
    said = []
    switch_of(lab, said=said).driver.turn_on()
    assert (backlog.read_backlog(lab, "vm1"), said) == (1024, [])


def test_a_backlog_that_was_not_raised_is_read_back_and_named(lab, monkeypatch):
    def offline():
        raise LabError("no mirror answers")

    monkeypatch.setattr(backlog, "build_library", offline)
    said = []
    switch_of(lab, said=said).driver.turn_on()
    assert backlog.read_backlog(lab, "vm1") == 1
    assert "a backlog of 1, not 1024" in said[0]
