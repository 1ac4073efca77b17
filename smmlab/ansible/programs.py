"""Ansible's own ansible-playbook, extended to serve a command's request."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants, context
from ansible.cli import CLI
from ansible.cli.playbook import PlaybookCLI
from ansible.errors import AnsibleError
from ansible.parsing.vault import EncryptedString
from ansible.template import Templar
from ansible.utils.display import Display

from smmlab.ansible.configuration import complete_configuration
from smmlab.ansible.host_commands import choose_host, console_command, debuggable_name, ssh_command
from smmlab.ansible.kind_variables import kind_fault
from smmlab.ansible.passwords import asking_once
from smmlab.ansible.request import MemoryFile, Request
from smmlab.ansible.tags import check_tags
from smmlab.ansible.variable_typos import is_secret
from smmlab.ansible.variables import lab_variables
from smmlab.core.errors import LabError, UsageError
from smmlab.core.inventory import is_template
from smmlab.core.places import Lab

# What smmlab.lab.groups and `auto` say of a source that is another plugin's.
_NOT_ITS_SOURCE = ("only adds the group lab", "no root 'plugin' key")


class _Base(CLI):  # type: ignore[misc]
    """It comes between PlaybookCLI and CLI, to act once plugins can be loaded."""

    lab: ClassVar[Lab]
    request: ClassVar[Request]
    channel: ClassVar[MemoryFile]
    passwords: ClassVar[MemoryFile]

    def run(self) -> None:
        super().run()
        complete_configuration()

    def ask_passwords(self) -> Any:
        with self.starting():
            return super().ask_passwords()

    @contextmanager
    def starting(self) -> Iterator[None]:
        """The command line reports a fault here as its own."""
        try:
            with asking_once(self.passwords):
                yield
        except (AnsibleError, LabError) as error:
            advice = ""
            if "that could decrypt" in str(error):
                advice = " The password that you gave does not open a vault. Give the right one"
            elif "no vault secrets" in str(error).lower():
                advice = " Give the vault's password with --ask-vault-pass or --vault-password-file"
            self.channel.write({"refusal": f"{error}{advice}"})
            sys.exit(UsageError.exit_status)

    def load_inventory(self) -> tuple[Any, Any, Any]:
        with _naming_the_cause(self.lab):
            return super()._play_prereqs()  # type: ignore[no-any-return]


class _RunPlaybook(PlaybookCLI, _Base):  # type: ignore[misc]
    def _play_prereqs(self) -> tuple[Any, Any, Any]:
        with self.starting():
            loader, inventory, variable_manager = self.load_inventory()
            limit = context.CLIARGS["subset"]
            inventory.subset(limit)
            if limit and not inventory.list_hosts():
                raise UsageError(f"{limit} matches no host of {self.lab.inventory}")
            for host in inventory.list_hosts():
                variable_manager.get_vars(host=host)  # opens its vaults
            check_tags(self.lab, loader, variable_manager)
        return loader, inventory, variable_manager


class _ReadInventory(PlaybookCLI, _Base):  # type: ignore[misc]
    def run(self) -> int:  # type: ignore[override]
        _Base.run(self)
        with self.starting():
            self.channel.write({"reply": self._reply(*self.load_inventory())})
        return 0

    def _reply(self, loader: Any, inventory: Any, variable_manager: Any) -> object:
        if self.request.job == "inventory":
            return [_describe(host, variable_manager) for host in inventory.get_hosts()]
        host = choose_host(self.lab, inventory, self.request.host)
        if self.request.job == "debug":
            return debuggable_name(host)
        templar = Templar(loader, variable_manager.get_vars(host=host))
        command = ssh_command if self.request.job == "ssh" else console_command
        return command(self.lab, host.name, templar, self.request)


def run_program(lab: Lab, request: Request, channel: MemoryFile, passwords: MemoryFile) -> None:
    _Base.lab, _Base.request, _Base.channel, _Base.passwords = lab, request, channel, passwords
    # Relative, as Ansible takes a comma in the path for a list of hosts, and expands a $.
    sources = [f"--inventory={os.path.relpath(path)}" for path in lab.inventories]
    argv = [sys.argv[0], *sources, *request.arguments]
    if request.runs_playbook:
        _RunPlaybook.cli_executor(argv)
    else:
        _ReadInventory.cli_executor([*argv, "no playbook"])


@contextmanager
def _naming_the_cause(lab: Lab) -> Iterator[None]:
    """Ansible warns once for each plugin that cannot read a source, and fails with no cause."""
    display, causes = Display(), []

    def note(msg: str, exception: BaseException) -> None:
        if not any(words in str(exception) for words in _NOT_ITS_SOURCE):
            said = re.sub(r', found "<class .*', "", str(exception))
            # A script's error output is only there.
            causes.append(f"{said}\n{getattr(exception, '_help_text', '') or ''}".strip())

    display.error_as_warning = note
    try:
        yield
    except AnsibleError as error:
        if not causes:
            raise
        source = str(error).partition("inventory source ")[2] or lab.inventory
        cause = _unrunnable_script(Path(source)) or causes[0]
        raise UsageError(f"Ansible cannot read {source}: {cause}") from error
    else:
        for cause in causes:
            display.warning(cause)
    finally:
        del display.error_as_warning


def _unrunnable_script(source: Path) -> str | None:
    """Ansible would read it as INI, and blame one of its lines."""
    with suppress(OSError):
        if source.read_bytes().startswith(b"#!") and not os.access(source, os.X_OK):
            return "it is a script, and is not executable. Run `chmod +x` on it"
    return None


def _describe(host: Any, variable_manager: Any) -> dict[str, object]:
    found = variable_manager.get_vars(host=host, include_hostvars=False, stage="all")
    ansibles_own = {*constants.INTERNAL_STATIC_VARS, "ansible_check_mode"}
    stated = {name: found[name] for name in found if name not in ansibles_own}
    groups = [group.name for group in host.get_groups()]
    return {
        "name": host.name,
        "groups": groups,
        "kind_fault": kind_fault(variable_manager, host.name, groups),
        "variables": json.loads(json.dumps(stated, default=_as_text)),
        "evaluated": dict(_evaluated(stated, Templar(variable_manager._loader, found))),
    }


def _evaluated(stated: dict[str, Any], templar: Templar) -> Iterator[tuple[str, object]]:
    """The values of the lab's templates and vaults, but for those that only a playbook knows."""
    for name in stated.keys() & lab_variables().keys():
        written = json.dumps(stated[name], default=_as_text)
        if is_template(written) and not is_secret(name):
            with suppress(AnsibleError):
                yield name, json.loads(json.dumps(templar.template(stated[name]), default=str))


def _as_text(value: object) -> str:
    """A secret is listed as a template, which has its value only in a playbook."""
    return "{{ vault }}" if isinstance(value, EncryptedString) else str(value)
