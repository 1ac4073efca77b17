"""A stand-in for lbmk, as a repository or as a source archive."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

from smmlab.firmware.libreboot.release import pinned_release

PARTS = Path(__file__).parent / "stand_in"
RELEASE = pinned_release()

TARGET = """tree="default"
payload_seabios="y"
payload_grub="y"
payload_memtest="y"
payload_uboot="amd64"
"""
# What Libreboot's configurations have that ours must replace, then something that it must keep.
CONFIG = """CONFIG_LOCALVERSION=""
CONFIG_SMM_MODULE_STACK_SIZE=0x400
CONFIG_WARNINGS_ARE_ERRORS=y
# CONFIG_OPTION_BACKEND_NONE is not set
CONFIG_USE_OPTION_TABLE=y
CONFIG_STATIC_OPTION_TABLE=y
CONFIG_HAVE_ACPI_RESUME=y
# CONFIG_NO_STAGE_CACHE is not set
CONFIG_TSEG_STAGE_CACHE=y
# CONFIG_INTEL_ADD_TOP_SWAP_BOOTBLOCK is not set
CONFIG_VENDOR_LENOVO=y
CONFIG_PAYLOAD_NONE=y
"""
# lbmk's own patch. It gives Debian's coreboot an option that Libreboot's has.
PATCH = """From: Stand-in <stand-in@localhost>
Subject: Add BIOS_VENDOR

---
diff --git a/src/drivers/newer/Kconfig b/src/drivers/newer/Kconfig
new file mode 100644
--- /dev/null
+++ b/src/drivers/newer/Kconfig
@@ -0,0 +1,2 @@
+config BIOS_VENDOR
+\tstring "BIOS vendor"
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=Stand-in", "-c", "user.email=stand-in@localhost"]
    alone = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    argv = ["git", "-C", folder, *identity, *arguments]
    return subprocess.check_output(argv, env=alone, text=True).strip()


def make_checkout(folder, coreboot=None, config=""):
    """`coreboot` maps names in its coreboot tree to what is there. Returns the commit."""
    files = {
        "config/coreboot/default/target.cfg": f'tree="default"\nrev="{RELEASE.coreboot_commit}"\n',
        "config/coreboot/default/patches/0001-add-bios-vendor.patch": PATCH,
        "config/data/coreboot/build.list": "build/coreboot.rom\n",
    }
    for target in ("x200_4mb", "x200_8mb", "x200_16mb", "t60_intelgpu"):
        files[f"config/coreboot/{target}/target.cfg"] = TARGET
        for mode in ("corebootfb", "txtmode"):
            files[f"config/coreboot/{target}/config/libgfxinit_{mode}"] = CONFIG + config
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    shutil.copy(PARTS / "mk", folder)
    (folder / "upstream").mkdir()
    with tarfile.open(folder / "upstream/coreboot.tar", "w") as tree:
        for name, path in (coreboot or {"stand-in.sh": PARTS / "toy.sh"}).items():
            tree.add(path, name)
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "-c", "core.compression=0", "commit", "--message", "Release")
    git(folder, "tag", RELEASE.version)
    return git(folder, "rev-parse", "HEAD")


def make_archive(checkout, folder, version=RELEASE.version):
    """As lbmk releases one: trees unpacked and patched, no .git anywhere, and a CHANGELOG."""
    top = folder / f"libreboot-{version}_src"
    shutil.copytree(checkout, top, ignore=shutil.ignore_patterns(".git"))
    tree = top / "src/coreboot/default"
    tree.mkdir(parents=True)
    subprocess.run(["tar", "-xf", top / "upstream/coreboot.tar"], cwd=tree, check=True)
    shutil.rmtree(top / "upstream")
    git(tree, "apply", *(top / "config/coreboot/default/patches").iterdir())
    (top / "CHANGELOG").write_text("* Release\n")
    (top / ".version").write_text(f"{version}\n")
    return Path(shutil.make_archive(str(top), "xztar", folder, top.name))
