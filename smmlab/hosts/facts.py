"""What a host is and runs, read with two commands: Ansible's facts take 12 s under emulation."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, fields
from pathlib import PurePosixPath

from smmlab.hosts.dmi import Dmi
from smmlab.hosts.shell import Shell

_DMI = "/sys/class/dmi/id"
_DMI_NAMES = [each.name for each in fields(Dmi)]
_VULNERABILITIES = "/sys/devices/system/cpu/vulnerabilities"
_TPM_VERSION = "/sys/class/tpm/tpm0/tpm_version_major"
_UEFI = "/sys/firmware/efi/fw_platform_size"
_FILES = (
    *(f"{_DMI}/{name}" for name in ("bios_vendor", "bios_version", *_DMI_NAMES)),
    *(f"/proc/sys/kernel/{name}" for name in ("osrelease", "random/boot_id")),
    "/proc/cmdline",
    "/proc/cpuinfo",
    "/etc/os-release",
    _VULNERABILITIES,
    _TPM_VERSION,
    _UEFI,
)


@dataclass(frozen=True)
class Facts:
    firmware_vendor: str
    firmware_version: str
    product: str
    boot_id: str
    kernel: str
    kernel_arguments: str
    machine: str
    distribution: str
    release: str
    cpu: str
    cpu_count: int
    cpu_flags: list[str]
    microcode: str
    mitigations: dict[str, str]
    has_tpm: bool = False  # of version 2.0
    booted_by_uefi: bool = False
    dmi: Dmi = field(default_factory=Dmi)

    @property
    def build_id(self) -> str | None:
        """The id of the running firmware, if it is a build of ours."""
        found = re.search(r"smmlab-([0-9a-f]{16})", self.firmware_version)
        return found[1] if found else None

    @property
    def short_cpu(self) -> str:
        """For a platform's name."""
        return " ".join(re.sub(r"\((R|TM)\)|\bCPU\b|@.*", "", self.cpu).split())


def read_facts(shell: Shell) -> Facts:
    # A missing file is no failure: not every machine has each of them.
    listing = shell.run(["grep", "--recursive", "--text", "--no-messages", "", *_FILES])
    return parse_facts(listing.stdout, shell.run(["uname", "-m"]).check().stdout.strip())


def parse_facts(listing: str, machine: str) -> Facts:
    files: dict[str, list[str]] = defaultdict(list)
    for line in listing.splitlines():
        path, _, content = line.partition(":")
        files[path].append(content)

    def text(path: str) -> str:
        return " ".join(files.get(path, [])).strip()

    def pairs(path: str, separator: str) -> dict[str, str]:
        parts = (line.partition(separator) for line in files[path])
        return {name.strip(): " ".join(value.strip('"').split()) for name, _, value in parts}

    cpu, system = pairs("/proc/cpuinfo", ":"), pairs("/etc/os-release", "=")
    return Facts(
        firmware_vendor=text(f"{_DMI}/bios_vendor"),
        firmware_version=text(f"{_DMI}/bios_version"),
        product=text(f"{_DMI}/product_version"),
        boot_id=text("/proc/sys/kernel/random/boot_id"),
        kernel=text("/proc/sys/kernel/osrelease"),
        kernel_arguments=text("/proc/cmdline"),
        machine=machine,
        distribution=system.get("ID", ""),
        release=system.get("VERSION_CODENAME", ""),
        cpu=cpu.get("model name", ""),
        cpu_count=sum(line.startswith("processor") for line in files["/proc/cpuinfo"]),
        cpu_flags=cpu.get("flags", "").split(),
        microcode=cpu.get("microcode", ""),
        mitigations={
            PurePosixPath(path).name: text(path)
            for path in sorted(files)
            if path.startswith(_VULNERABILITIES)
        },
        has_tpm=text(_TPM_VERSION) == "2",
        booted_by_uefi=bool(text(_UEFI)),
        dmi=Dmi(**{name: text(f"{_DMI}/{name}") for name in _DMI_NAMES}),
    )
