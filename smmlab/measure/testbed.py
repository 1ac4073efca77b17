"""Everything that the runner is told about one host."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from smmlab.core.modes import BIN_DIR, WEB_ROOT
from smmlab.hosts.shell import Shell
from smmlab.measure.controls import Controls


@dataclass(frozen=True)
class HostPaths:
    bin_dir: str = BIN_DIR
    web_root: str = WEB_ROOT
    runtime_dirs: Mapping[str, str] = field(default_factory=dict)
    sysfs: str = "/sys"
    run_dir: str = "/run"

    def runtime_dir(self, instance: str) -> str:
        """A mode's or the proxy's. It holds status.sock, or nginx.pid and access.log."""
        return self.runtime_dirs.get(instance, f"{self.run_dir}/smmlab-{instance}")


@dataclass(frozen=True)
class LoadHost:
    """A machine that can send load, and how it reaches each mode's server and the proxy."""

    name: str
    shell: Shell
    address: str
    ports: Mapping[str, int]


@dataclass(frozen=True)
class Testbed:
    """`shell` is root on the host. `load` is the inventory's choice of `inside` and `outside`."""

    __test__ = False  # pytest would collect the class for its name

    host: str
    shell: Shell
    controls: Controls
    load: LoadHost
    inside: LoadHost
    outside: LoadHost
    unavailable: Mapping[str, str]
    platform: str
    emulated: bool
    provenance: Mapping[str, object]
    keys: Mapping[str, str] = field(default_factory=dict)  # what --key takes in each mode
    paths: HostPaths = HostPaths()
    load_is_another_laptop: bool = False
    why_not_counted: str | None = "this host has no instruction counter"
    # Called before each sample is stored. It raises unless the machines were ours throughout.
    check_locks: Callable[[], None] = lambda: None
    # Puts that variant on the host, and returns the provenance. None if it is there already.
    use_variant: Callable[[str], Mapping[str, object] | None] = lambda _: None
