"""The commands that give GDB the handler's symbols and sources, and attach it to the VM."""

import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.firmware.signer import build_long_mode_signer
from smmlab.firmware.source_tree import source_folder, use_source_tree
from smmlab.firmware.sources import enclave_sources, fetch_source
from smmlab.hosts.deployed import CTL
from smmlab.hosts.vm.gdb_stub import relay_command
from smmlab.hosts.vm.network import ssh_config
from smmlab.workflows.debug.handler import RunningHandler

ENDS_WITH_PARENT = ("setpriv", "--pdeathsig=KILL")
# By the names that the build gives them. coreboot's own are left out, as the build patches a copy.
_SOURCES = {
    "enclave": "enclave",
    "long-mode": "firmware-builds/long-mode",
    "src/drivers/smmlab": "firmware-builds/glue",
}
_SIGN = f"{CTL} csr --mode smm --name debug"
_SCRIPT = """
{symbols}
# A pointer to the key would be printed with what it points to.
set print frame-arguments none
# GDB then sets breakpoints without writing to the code, which the enclave takes for tampering.
mem {start:#x} {end:#x} ro
set mem inaccessible-by-default off
# QEMU would write other registers than those that in_gdb.py describes.
set may-write-registers off
# `kill` would end QEMU.
set remote kill-packet off
set remotetimeout 60
target remote | exec {relay}
source {in_gdb}
define sign
  python import subprocess
  python subprocess.Popen({sign!r}, stdout=subprocess.DEVNULL, start_new_session=True)
  continue
end
document sign
Ask the enclave for one signature, and continue.
end
echo The handler is at {start:#x}. Try `break enclave_key_sign`, and then `sign`.\\n
"""


def write_script(
    folder: Path, lab: Lab, host: str, handler: RunningHandler, say: Callable[[str], None]
) -> Path:
    (folder / "smm.elf").write_bytes(handler.elf)
    symbols = [shlex.join(["symbol-file", "-o", hex(handler.address), f"{folder}/smm.elf"])]
    if tree := handler.source_tree():
        with use_source_tree(tree):
            symbols += _source_commands(folder, handler)
    else:
        say(
            f"{host} runs build {handler.build_id}, which is not from the sources as they are now. "
            "GDB gets no source files, and no lines for a 64-bit signer. "
            "`smmlab up --no-run` flashes a build that is"
        )
    script = _SCRIPT.format(
        symbols="\n".join(symbols),
        start=handler.address,
        end=handler.address + len(handler.code),
        relay=shlex.join(relay_command(lab, host)),
        in_gdb=Path(__file__).with_name("in_gdb.py"),
        sign=[*ENDS_WITH_PARENT, "ssh", "-n", "-F", str(ssh_config(lab, host)), host, _SIGN],
    )
    (folder / "script.gdb").write_text(script)
    return folder / "script.gdb"


def _source_commands(folder: Path, handler: RunningHandler) -> Iterator[str]:
    sources = {name: source_folder(path) for name, path in _SOURCES.items()}
    sources |= {name: fetch_source(name).path for name in enclave_sources()}
    for name, path in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(path)
    yield shlex.join(["directory", str(folder)])
    if handler.manifest["word_bits"] == 64:
        # smm.elf holds it as a block of bytes, with only the names of its functions.
        signer = build_long_mode_signer().path
        offset = handler.code.find((signer / "signer.bin").read_bytes())
        if offset < 0:
            raise LabError(f"build {handler.build_id} does not hold the signer in {signer}")
        add = ["add-symbol-file", f"{signer}/signer.elf", "-o", hex(handler.address + offset)]
        yield f"with confirm off -- {shlex.join(add)}"
