"""The factors that change a host, on the real VM: each takes effect, and is undone."""

import re

import pytest
import yaml

from smmlab.results.store import read_runs

pytestmark = [pytest.mark.vm, pytest.mark.timeout(3600)]

STATE = """
cat /proc/cmdline /sys/class/net/*/mtu; ls -d /run/smmlab-*
for name in nginx smmlab-httpd smmlab-keyd; do
  for pid in $(pgrep -x $name); do echo $name; grep Cpus_allowed_list /proc/$pid/status; done
done
pgrep -a smmlab-httpd | cut -d' ' -f2- | sort
"""


def lab_state(lab):
    return lab.ssh(STATE).stdout.replace("/run/smmlab-quiet\n", "")


@pytest.fixture
def run(vm_lab):
    def run(modes="smm", fixed=(), status=0, seconds=0.1, **factors):
        content = {
            "tool": "h2load",
            "factors": {"mode": modes, **factors},
            "fixed": {"concurrency": 2, **dict(fixed)},
            "baseline": modes if isinstance(modes, str) else modes[0],
            "repetitions": 1,
            "settings": {"sample_seconds": seconds},
        }
        (vm_lab.experiments / "factor.yml").write_text(yaml.safe_dump(content))
        vm_lab.run("run", "factor", status=status)
        folder, stored = read_runs(vm_lab)[-1]
        return folder, stored, {tuple(s.factors.values()): s for s in folder.read_samples()}

    before = lab_state(vm_lab)
    yield run
    assert lab_state(vm_lab) == before


def test_servers_are_given_a_cipher_group_and_resumption(run):
    fixed = {"cipher": "ECDHE-ECDSA-AES128-SHA", "group": "P-384", "resumption": "on"}
    folder, _, samples = run(["nginx", "smm"], fixed)
    for sample in samples.values():
        raw = (folder.path / sample.raw).read_text()
        assert "Cipher: ECDHE-ECDSA-AES128-SHA\n" in raw
        assert re.search("Server Temp Key: .*(P-384|secp384r1)", raw)
        assert sample.evidence["counted"]["handshakes_resumed"] == sample.evidence["requests"] - 2
    assert samples["smm",].evidence["counted"]["signatures"] == 2


@pytest.mark.slow
def test_one_smi_signs_several_handshakes_up_to_the_limit(run):
    _, _, samples = run(fixed={"concurrency": 16}, batch=[1, 8])
    alone, together = (samples["smm", limit].metrics for limit in (1, 8))
    assert alone["batch_mean"] == 1 < together["batch_mean"] <= 8
    assert together["smi_time_longest"] > 0


@pytest.mark.slow
def test_a_server_stays_on_its_cores(run):
    _, _, samples = run(["nginx", "process"], {"concurrency": 8}, seconds=2, cores=[1, 2, 64])
    for mode in ("nginx", "process"):
        one, two = (samples[mode, cores].metrics for cores in (1, 2))
        assert one["cpu_use_core_1"] < min(one["cpu_use_core_0"], two["cpu_use_core_1"])
        assert samples[mode, 64].reason == "vm1 has only 2 cores"


@pytest.mark.slow
def test_the_mtu_sets_the_size_of_segments_wherever_the_load_runs(run):
    fixed = {"size": "256KiB", "connections": "kept", "http": 2}
    _, _, samples = run(fixed=fixed, mtu=[1280, 9000], load=["inside", "outside"])

    def bytes_a_segment(mtu, load):
        evidence = samples["smm", mtu, load].evidence
        return evidence["counted"]["body_bytes"] / evidence["tcp_segments"]

    assert bytes_a_segment(1280, "inside") < 1280 < 3000 < bytes_a_segment(9000, "inside") < 9000
    assert bytes_a_segment(1280, "outside") < 1280
    assert "QEMU's network" in samples["smm", 9000, "outside"].reason
    senders = [samples["smm", 1280, load].evidence["load_host"] for load in ("inside", "outside")]
    assert senders == ["vm1", "localhost"]


@pytest.mark.slow
def test_requests_pass_through_the_proxy_and_still_reach_the_key(run):
    factors = {"tls": [1.2, 1.3], "resumption": ["off", "on"], "topology": ["direct", "proxy"]}
    _, _, samples = run(**factors)
    for (_, _, resumption, topology), sample in samples.items():
        requests, signatures = sample.evidence["requests"], sample.evidence["counted"]["signatures"]
        proxied = sample.evidence.get("proxy_counted", {"requests": 0})["requests"]
        assert proxied == (requests if topology == "proxy" else 0)
        assert signatures == requests if resumption == "off" else signatures <= 2


@pytest.mark.slow
def test_kernel_arguments_are_booted_into_and_out_of(run):
    _, stored, samples = run(kernel_arguments=["default", "mitigations=off"])
    meltdown = {
        level: stored.setups[sample.setup].provenance["mitigations"]["meltdown"]
        for (_, level), sample in samples.items()
    }
    assert meltdown == {"default": "Mitigation: PTI", "mitigations=off": "Vulnerable"}


@pytest.mark.slow
def test_a_users_tool_gets_its_packages_and_can_be_repeated(vm_lab):
    path = vm_lab.experiments / "{{ 7 }} own.yml"
    path.write_text("""
        tool:
          packages: [jq]
          command: |
            openssl s_client -connect "$SERVER" </dev/null >/dev/null 2>&1
            jq --null-input --arg text "$text" '$text | length'
          metrics: {length: {pattern: '^(\\d+)$', unit: B, better: lower}}
        factors: {mode: smm, text: "{{ lookup('pipe', 'id') }}"}
        baseline: smm
        repetitions: 1
    """)
    vm_lab.run("run", path)
    first = read_runs(vm_lab)[-1][1]
    path.unlink()
    said = vm_lab.run("run", "--like", first.id).stdout
    assert said.endswith(f"Changed since {first.id}:\n  nothing that the lab records\n")
    folder, second = read_runs(vm_lab)[-1]
    assert (second.like, second.plan, second.seed) == (first.id, first.plan, first.seed)
    assert [sample.metrics["length"] for sample in folder.read_samples()] == [26]
