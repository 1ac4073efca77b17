"""Restarting a mode's server with an experiment's settings. They live under /run."""

from smmlab.core.errors import LabError
from smmlab.core.files import HostFile
from smmlab.core.modes import Mode
from smmlab.hosts import deployed
from smmlab.hosts.host import Host
from smmlab.hosts.sync import sync_files
from smmlab.measure.controls import Tuning
from smmlab.provision.deploy.services import restart, stamp_file

# Prints the cores that each process ends up with.
_CONFINE = """
set -e
cores=$1
shift
for group in $(systemctl show --property=ControlGroup --value "$@"); do
  for pid in $(cat "/sys/fs/cgroup$group/cgroup.procs"); do
    taskset --all-tasks --cpu-list --pid "$cores" "$pid" >/dev/null
    grep Cpus_allowed_list "/proc/$pid/status"
  done
done
"""


def restart_tuned(host: Host, mode: Mode, tuning: Tuning) -> None:
    workers = f'WORKERS="{tuning.cores}"\n' if tuning.cores else ""
    files = {f"{mode.name}.env": f'{workers}OPTIONS="{_options(tuning)}"\n'}
    if mode.program == "nginx":
        files["nginx.conf"] = nginx_directives(tuning)
    sync_files(
        host.shell,
        [HostFile(f"{deployed.TUNING_DIR}/{name}", text.encode()) for name, text in files.items()],
    )
    restart(host, [mode.unit])
    if tuning.cores:
        _confine(host, mode, tuning.cores)


def nginx_directives(tuning: Tuning) -> str:
    directives = {
        "ssl_ciphers": tuning.tls12_cipher,
        "ssl_conf_command Ciphersuites": tuning.tls13_cipher,
        "ssl_ecdh_curve": ":".join(tuning.groups),
        "ssl_session_tickets": "on" if tuning.resumption else None,
        "ssl_conf_command NumTickets": "1" if tuning.resumption else None,
    }
    return "".join(f"{name} {value};\n" for name, value in directives.items() if value)


def _options(tuning: Tuning) -> str:
    flags = {
        "ciphers": tuning.tls12_cipher,
        "ciphersuites": tuning.tls13_cipher,
        "groups": ":".join(tuning.groups),
        "resumption": "on" if tuning.resumption else None,
        "batch": tuning.batch,
    }
    return " ".join(f"--{name}={value}" for name, value in flags.items() if value)


def _confine(host: Host, mode: Mode, cores: int) -> None:
    """The key daemon too, or that mode would have a core more than the others."""
    units, wanted = [mode.unit], f"0-{cores - 1}" if cores > 1 else "0"
    if daemon := deployed.daemon_unit(mode):
        units.append(daemon)
        host.shell.run(["rm", "-f", stamp_file(daemon)]).check()  # so that it is restarted later
    said = host.shell.run(["sh", "-c", _CONFINE, "sh", wanted, *units]).check().stdout
    allowed = {line.split()[-1] for line in said.splitlines()}
    if allowed != {wanted}:
        raise LabError(f"{mode.name} runs on cores {', '.join(sorted(allowed))}, not {wanted}")
