"""Giving a host's GRUB more kernel arguments, for one boot."""

from smmlab.core.errors import NotAvailableError
from smmlab.core.files import HostFile
from smmlab.hosts.shell import Shell
from smmlab.hosts.sync import sync_files

GRUB_MENU = "/boot/grub/grub.cfg"
_ONE_BOOT_FILES = (
    HostFile(
        "/etc/default/grub.d/smmlab_once.cfg",
        b'GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT \\$smmlab_once"\n',
    ),
    HostFile(
        "/etc/grub.d/01_smmlab_once",
        b"""#!/bin/sh
# Written by smmlab: kernel arguments for one boot, used only if GRUB can also forget them.
exec tail -n +4 "$0"
if [ -n "$smmlab_next" ]; then
  set smmlab_taken="$smmlab_next"
  set smmlab_next=
  if save_env smmlab_next; then set smmlab_once="$smmlab_taken"; fi
fi
""",
        0o755,
    ),
)


def has_grub(shell: Shell) -> bool:
    script = 'command -v update-grub && test -f "$1"'
    return shell.run(["sh", "-c", script, "sh", GRUB_MENU]).status == 0


def is_in_menu(shell: Shell, word: str) -> bool:
    return shell.run(["grep", "--quiet", "--word-regexp", "--", word, GRUB_MENU]).status == 0


def add_to_next_boot(host: str, shell: Shell, kernel_arguments: str) -> None:
    if not has_grub(shell):
        raise NotAvailableError(f"{host} has no GRUB to take kernel arguments")
    written = sync_files(shell, _ONE_BOOT_FILES)
    if written or not is_in_menu(shell, "smmlab_once"):
        shell.run(["update-grub"], timeout=600).check()
    shell.run(["grub-editenv", "-", "set", f"smmlab_next={kernel_arguments}"]).check()
    shell.run(["sync"]).check()
