"""A host's root file system, in each flavour. It holds no secret, so labs can share it."""

import shlex
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.packages import package_list
from smmlab.core.places import ASSETS
from smmlab.core.process import run_program
from smmlab.firmware.apt import PINNED_RELEASE
from smmlab.firmware.bootstrap import bootstrap
from smmlab.firmware.cache import Entry, cached, content_key
from smmlab.firmware.laptop_system import OVERLAY, laptop_packages

_RECIPE = ASSETS / "roles" / "image" / "files" / "guest"
_FILE_SYSTEM_SIZE = "2G"
ROOT_LABEL = "smmlab-root"
_GRUB = "boot/grub/i386-pc"
# What grub-install does, less the part that needs a device.
_INSTALL_GRUB = (
    ("mkdir", "-p", "/boot/grub"),
    ("cp", "-r", "/usr/lib/grub/i386-pc", "/boot/grub"),
    (
        *("grub-mkimage", "--format=i386-pc", f"--output=/{_GRUB}/core.img"),
        *("--prefix=(,msdos1)/boot/grub", "biosdisk", "part_msdos", "ext2"),
    ),
)
# They run at boot and at each reload, for disks, consoles and scripts that a VM does not have.
_GENERATORS = (
    *("cryptsetup", "getty", "gpt-auto", "hibernate-resume", "integritysetup", "rc-local"),
    *("system-update", "sysv", "veritysetup"),
)
_MASK_GENERATORS = (
    ("mkdir", "-p", "/etc/systemd/system-generators"),
    *(
        ("ln", "-s", "/dev/null", f"/etc/systemd/system-generators/systemd-{name}-generator")
        for name in _GENERATORS
    ),
)


@dataclass(frozen=True)
class _Flavour:
    """What a flavour needs beyond the recipe."""

    packages: Sequence[str]
    boot_files: Mapping[str, str]  # from a name in the cache entry to a pattern in the tree
    overlays: Sequence[Path] = ()
    commands: Sequence[Sequence[str]] = ()


def _flavour(name: str) -> _Flavour:
    if name == "vm":
        kernel = {file: f"boot/{file}-*" for file in ("vmlinuz", "initrd.img")}
        return _Flavour(package_list("host", "host-tpm"), kernel, commands=_MASK_GENERATORS)
    loader = {file: f"{_GRUB}/{file}" for file in ("boot.img", "core.img")}
    return _Flavour(laptop_packages(), loader, [OVERLAY], _INSTALL_GRUB)


def _ingredients(flavour: str, kind: str) -> list[str]:
    recipe = tomllib.loads((_RECIPE / "recipe.toml").read_text())
    return [*recipe["common"][kind], *recipe[flavour][kind]]


def _overlays(flavour: str) -> list[Path]:
    return [_RECIPE / "common", _RECIPE / flavour, *_flavour(flavour).overlays]


def image_name(flavour: str) -> str:
    lists = [_ingredients(flavour, kind) for kind in ("packages", "mask", "enable")]
    own = _flavour(flavour)
    key = content_key(PINNED_RELEASE, lists, own.packages, _overlays(flavour), *own.commands)
    return f"{flavour}-{key}"


def build_image(flavour: str, *, check: bool = True) -> Entry:
    """The entry holds root.ext4, with vmlinuz and initrd.img (vm) or GRUB's two stages (laptop)."""
    own = _flavour(flavour)

    def build(folder: Path, log: Path) -> None:
        tarball = folder / "root.tar"
        commands = [
            ["systemctl", "mask", *_ingredients(flavour, "mask")],
            ["systemctl", "enable", *_ingredients(flavour, "enable")],
            ["find", "/etc/ssh", "-name", "ssh_host_*", "-delete"],
            ["install", "-d", "-m", "0700", "/root/.ssh"],
            *own.commands,
        ]
        packages = [*_ingredients(flavour, "packages"), *own.packages]
        bootstrap(
            tarball, PINNED_RELEASE, packages, log, overlays=_overlays(flavour), commands=commands
        )
        _make_file_system(folder, tarball, own.boot_files, log)
        tarball.unlink()

    return cached("images", image_name(flavour), build, check=check)


def _make_file_system(
    folder: Path, tarball: Path, boot_files: Mapping[str, str], log: Path
) -> None:
    tree = folder / "tree"
    tree.mkdir()
    unpack = ["tar", "--extract", "--numeric-owner", "--directory=tree", "--file", tarball.name]
    pack = ["mkfs.ext4", "-q", "-L", ROOT_LABEL, "-d", "tree", "root.ext4", _FILE_SYSTEM_SIZE]
    # fakeroot remembers the owners and device nodes that an ordinary user cannot really make.
    # One call, as saving that between two hangs in a container whose init reaps no orphans.
    both = f"{shlex.join(unpack)} && {shlex.join(pack)}"
    run_program(["fakeroot", "sh", "-c", both], cwd=folder, log=log)
    for name, pattern in boot_files.items():
        shutil.copyfile(max(tree.glob(pattern)), folder / name)
    shutil.rmtree(tree)
