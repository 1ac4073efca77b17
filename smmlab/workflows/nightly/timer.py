"""The systemd timer: the system's for root, and otherwise the user's own."""

import getpass
import hashlib
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from smmlab.core.errors import LabError, UsageError
from smmlab.core.files import write_atomically
from smmlab.core.places import ASSETS, Lab
from smmlab.core.process import run_program
from smmlab.workflows.nightly.schedule import calendar_events

_SYSTEMD_RUNS = Path("/run/systemd/system")
_PASSED_ON = ("XDG_CACHE_HOME", "XDG_DATA_HOME", "SMMLAB_MIRROR")
# A script that gives a vault's password may read any name, such as ANSIBLE_VAULT_KEY.
_SECRET_NAME = re.compile(r"PASS|SECRET|TOKEN|KEY$")
_SERVICE = """\
[Unit]
Description=smmlab's nightly cycle
Wants=network-online.target
After=network-online.target

[Service]
Type=oneshot
# A missed night starts at boot, and a user's units cannot wait for the network.
ExecStartPre=/bin/sh -c 'while [ "$$(cut -d. -f1 /proc/uptime)" -lt 120 ]; do sleep 5; done'
ExecStart={command}
{environment}\
# The lab's VMs outlive the night. smmlab stops its own work, and never in the middle of a chip.
KillMode=process
TimeoutStopSec=infinity
"""
_TIMER = """\
[Unit]
Description=Start smmlab's nightly cycle

[Timer]
{events}\
AccuracySec=1s
Persistent=true

[Install]
WantedBy=timers.target
"""


def install_timer(lab: Lab, at: str, arguments: Sequence[str]) -> str:
    if not _SYSTEMD_RUNS.is_dir():
        raise UsageError("systemd is not running here. Use cron instead: see docs/nightly.md")
    launcher = ASSETS / "lab"  # a checkout's keeps its packages in step
    program = [str(launcher)] if launcher.is_file() else [sys.executable, "-P", "-m", "smmlab"]
    words = ["/usr/bin/env", *program, "-C", str(lab.root), "nightly", *arguments]
    variables = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    variables |= _ansible_variables()
    variables["HOME"] = str(Path.home())
    service = _SERVICE.format(
        command=" ".join(_quoted(word).replace("$", "$$") for word in words),
        environment="".join(f"Environment={_quoted(f'{n}={v}')}\n" for n, v in variables.items()),
    )
    events = "".join(f"OnCalendar={event}\n" for event in calendar_events(at))
    name = _unit_name(lab)
    _systemctl("show-environment")  # fails before anything is written, if it cannot be reached
    if not _is_root():
        _require_lingering()
    write_atomically(_folder() / f"{name}.service", service, mode=0o600)
    write_atomically(_folder() / f"{name}.timer", _TIMER.format(events=events))
    _systemctl("daemon-reload")
    _systemctl("enable", f"{name}.timer")
    _systemctl("restart", f"{name}.timer")
    journal = f"journalctl {'' if _is_root() else '--user '}--unit {name}"
    return f"Installed {name}.timer for {at} each night. Its log: {journal}"


def _ansible_variables() -> dict[str, str]:
    """Anyone can ask systemd for a unit's variables, so none may be a secret."""
    found = {name: value for name, value in os.environ.items() if name.startswith("ANSIBLE_")}
    for name, value in found.items():
        if name.endswith("_FILE"):
            found[name] = str(Path(value).expanduser().absolute())
        elif _SECRET_NAME.search(name) and value.lower() not in ("false", "no", "0"):
            raise UsageError(f"a timer cannot keep {name}. Unset it, and use a file or a vault")
    return found


def uninstall_timer(lab: Lab) -> str:
    name = _unit_name(lab)
    files = [_folder() / f"{name}.{kind}" for kind in ("timer", "service")]
    if not any(path.exists() for path in files):
        return f"No timer is installed for {lab.root}."
    if files[0].exists():
        _systemctl("disable", "--now", f"{name}.timer")
        with suppress(LabError):  # or a timer that is installed later would start at once
            _systemctl("clean", "--what=state", f"{name}.timer")
    with suppress(LabError):  # it has not run, or has not failed
        _systemctl("reset-failed", f"{name}.service")
    for path in files:
        path.unlink(missing_ok=True)
    _systemctl("daemon-reload")
    return f"Removed {name}.timer. A night that is running goes on to its end."


def _unit_name(lab: Lab) -> str:
    readable = "-".join(re.findall(r"[A-Za-z0-9]+", lab.name))[:40] or "lab"
    return f"smmlab-nightly-{readable}-{hashlib.sha256(bytes(lab.root)).hexdigest()[:8]}"


def _is_root() -> bool:
    return os.geteuid() == 0


def _folder() -> Path:
    if _is_root():
        return Path("/etc/systemd/system")
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"


def _systemctl(*arguments: str) -> None:
    run_program(["systemctl", *([] if _is_root() else ["--user"]), *arguments], timeout=120)


def _require_lingering() -> None:
    user = getpass.getuser()
    with suppress(LabError):  # logind knows no user who neither lingers nor is logged in
        state = run_program(["loginctl", "show-user", user, "--property=Linger", "--value"])
        if state.strip() == "yes":
            return
    try:
        run_program(["loginctl", "--no-ask-password", "enable-linger", user], timeout=120)
    except LabError as error:
        raise UsageError(
            "no timer was installed, as it would run only while you are logged in. Run "
            f"`sudo loginctl enable-linger {user}`, and then this command again. {error}"
        ) from None


def _quoted(word: str) -> str:
    escaped = re.sub(r'[\x00-\x1f\x7f"\\]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return '"' + escaped.replace("%", "%%") + '"'
