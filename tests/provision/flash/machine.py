"""A simulated laptop, as a program: `machine.py FOLDER VERB...`.

Its chip is flashrom's dummy, and its shell is a sandbox with no devices or network, whose /proc
and /sys say what the firmware on that chip would say.
"""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from pathlib import Path

FOLDER = Path(sys.argv[1])
SPEC = json.loads((FOLDER / "spec.json").read_text())


def put(name, text):
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    (FOLDER / name).write_text(text)


def power():
    return (FOLDER / "power").read_text()


def note(event):
    with (FOLDER / "events").open("a") as events:
        print(event, file=events)


def on():
    note("power on")
    chip = (FOLDER / "chip.bin").read_bytes()
    ours = re.search(rb"build_id=(\w{16})\s+enclave_hash=(\w{64})", chip)
    put("sys/class/dmi/id/bios_vendor", "coreboot\n" if b"LARCHIVE" in chip else "LENOVO\n")
    put("sys/class/dmi/id/bios_version", f"smmlab-{ours[1].decode()}\n" if ours else "other\n")
    put("sys/class/dmi/id/product_version", SPEC["product"] + "\n")
    put("sys/bus/pci/devices/0000:00:02.0/class", "0x030000\n")
    put("sys/bus/pci/devices/0000:00:02.0/vendor", SPEC["graphics"] + "\n")
    put("proc/sys/kernel/random/boot_id", f"{uuid.uuid4()}\n")
    put("proc/uptime", "1.00 1.00\n")
    put("proc/cmdline", SPEC["kernel_arguments"] + "\n")
    put("proc/cpuinfo", f"processor: 0\nmodel name: Simulated\nflags: {SPEC['cpu_flags']}\n")
    answers = ours and b"mute enclave" not in chip
    put("enclave", json.dumps({"source_hash": ours[2].decode()}) if answers else "")
    put("power", "hung" if chip[-16] != 0xE9 or b"never boots" in chip else "up")


def off():
    if power() != "off":
        note("power off")
    put("power", "off")


def status():
    print("off" if power() == "off" else "on")


def ssh(*arguments):
    if "-G" in arguments:
        print("user root")
        return
    if power() != "up":
        sys.exit("ssh: connect to host: No route to host")
    sandbox = ["bwrap", "--unshare-user", "--unshare-net", "--uid", "0", "--gid", "0"]
    sandbox += ["--dev", "/dev"]
    for path in ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/var/lib/dpkg", __file__):
        sandbox += ["--ro-bind", path, path]
    for name in ("proc", "sys", "opt", "var/lib/smmlab"):
        (FOLDER / name).mkdir(parents=True, exist_ok=True)
        sandbox += ["--bind", FOLDER / name, f"/{name}"]
    sandbox += ["--bind", FOLDER, FOLDER, "--setenv", "PATH", f"{FOLDER}/bin:/usr/bin"]
    put("connection", str(os.getpid()))
    os.execvp("bwrap", [*sandbox, "--chdir", "/", "sh", "-c", arguments[-1]])


def flashrom(*arguments):
    """The real flashrom on the dummy chip, with the next fault that the test has queued."""
    if arguments[0] != "-p":
        sys.exit("flashrom has no such command")
    rest = list(arguments[2:])
    action = "read" if "-r" in rest else "probe"
    if "-w" in rest:
        action = "write"
    note(f"{action} {'inside' if arguments[1] == 'internal' else 'by clip'} while {power()}")
    queue = FOLDER / f"faults-{action}"
    fault, *later = json.loads(queue.read_text()) if queue.exists() else [""]
    queue.write_text(json.dumps(later or [""]))
    if fault == "lie":
        return print("Verifying flash... VERIFIED.")
    if "-V" in rest and SPEC["chip"].startswith("VARIABLE_SIZE"):
        print("Chip status register is 0x00.")  # a T60's chip has one, and this dummy has none
    if fault == "locked":
        print("PR0: Warning: 0x007e0000-0x01ffffff is read-only.")
    if fault == "pause":
        put("paused", "")
        deadline = time.monotonic() + 120
        while (FOLDER / "paused").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
    injected = [fault] if "=" in fault else []
    dummy = ",".join([f"dummy:emulate={SPEC['chip']}", f"image={FOLDER}/chip.bin", *injected])
    result = subprocess.run(["/usr/sbin/flashrom", "-p", dummy, *rest]).returncode
    if fault == "noise":
        with Path(rest[-1]).open("r+b") as contents:
            contents.seek(0x100000)
            contents.write(b"noise")
    sys.exit(result)


globals()[sys.argv[2]](*sys.argv[3:])
