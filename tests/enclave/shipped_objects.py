"""Linking a test program with the very object code that each build ships."""

import subprocess

from smmlab.core.places import ASSETS
from smmlab.firmware.apt import PINNED_RELEASE
from smmlab.firmware.libreboot.additions import build_additions
from smmlab.firmware.server import build_server

TESTS = ASSETS / "enclave/tests"


def server_objects(folder):
    objects = sorted((build_server(PINNED_RELEASE).path / "obj/enclave").glob("*.o"))
    subprocess.run(["ar", "rcs", folder / "enclave.a", *objects], check=True)
    return [folder / "enclave.a"]


def firmware_32_objects(_):
    bare = ["-m32", "-ffreestanding", "-nostdlib", "-static", "-fno-pie", "-fno-stack-protector"]
    bare += ["-Wl,--entry=start", f"-I{ASSETS}/firmware-builds/freestanding"]
    return [
        *bare,
        TESTS / "bare/start.c",
        build_additions(32).path / "src/drivers/smmlab/enclave.a",
    ]


def firmware_64_objects(folder):
    """The signer that runs in long mode. What calls it is the server's, as Linux has no gate."""
    signer = build_additions(64).path / "src/drivers/smmlab/wide.a"
    return ["-Wl,--undefined=enclave_p256_sign", signer, *server_objects(folder)]


BUILDS = {
    "server": server_objects,
    "firmware-32": firmware_32_objects,
    "firmware-64": firmware_64_objects,
}


def linked(source, build, folder, *options):
    program = folder / source.removesuffix(".c")
    compiler = ["gcc", "-g", f"-I{ASSETS}/enclave/include", *options, "-o", program]
    subprocess.run([*compiler, TESTS / source, *BUILDS[build](folder)], check=True)
    return program
