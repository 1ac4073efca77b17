from types import SimpleNamespace

import pytest

from smmlab.hosts import kinds, provenance
from smmlab.report.analysis.comparison import compare
from smmlab.report.terminal.compare import comparison_json
from smmlab.report.write_report import build_report
from smmlab.results.records import Setup
from tests.report.made_up import audit, drifting, words
from tests.results.fake_runs import fill, new_run


@pytest.mark.parametrize(
    ("platform", "emulated", "kind"),
    [
        ("q35/host/kvm", True, "virtual"),
        ("vm/Intel Xeon Gold", True, "virtual"),
        ("VMware ESXi", True, "virtual"),
        ("vm/QEMU TCG version 2.5+", True, "emulated"),
        ("q35/Penryn/tcg", True, "emulated"),
        ("x200/Intel Core2 Duo", False, "hardware"),
    ],
)
def test_a_stored_setup_tells_its_kind(platform, emulated, kind):
    setup = Setup(host="a", load_host="a", platform=platform, emulated=emulated, provenance={})
    assert setup.kind == kind


@pytest.mark.parametrize(
    ("accelerator", "kind"), [("kvm", "virtual"), ("tcg", "emulated"), (None, "virtual")]
)
def test_a_live_guest_tells_its_kind(lab, monkeypatch, accelerator, kind):
    machine = SimpleNamespace(accelerator=accelerator)
    monkeypatch.setattr(kinds, "read_machine", lambda *_: machine)
    host = (kinds.Vm if accelerator else kinds.Laptop)(lab, "a", "", None, print, None)
    facts = SimpleNamespace(short_cpu="AMD EPYC", cpu_flags=["hypervisor"])
    assert provenance.machine_fields(host, facts) == {"machine": kind, "emulated": True}


def test_a_host_under_kvm_is_called_neither_emulated_nor_hardware(lab):
    folder = new_run(lab, ["vm1", "vm2"])
    for host in ("vm1", "vm2"):
        fill(folder, drifting, host, platform="q35/host/kvm")
    audit(lab, folder.path.name, "vm1", leak=("smm", "root"))
    text = words(build_report(lab))
    assert "handshake on vm1 (virtual)" in text
    assert "Audit of vm1 (virtual)" in text
    assert "are not those of hardware" in text
    assert "(emulated)" not in text
    assert "Emulated" not in text
    side = comparison_json(compare(lab, "vm1", "vm2"))[0]["a"]
    assert (side["emulated"], side["machine"]) == (True, "virtual")
