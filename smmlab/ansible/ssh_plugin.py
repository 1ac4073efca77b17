"""Ansible's ssh connection, which reaches a VM or a laptop's image as the lab's sessions do."""

import os
import secrets
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ssh
from ansible.plugins.loader import connection_loader
from ansible.template import Templar

from smmlab.ansible.connection import Login
from smmlab.ansible.vm_hosts import follow_inventory
from smmlab.core.errors import AsleepError, LabError
from smmlab.hosts.passwords import ssh_environment
from smmlab.hosts.ssh import KEEP_ALIVE, OTHER_HOST_KEY, SshTarget
from smmlab.hosts.vm.network import forwarded_ports, quoted_path, vm_target
from smmlab.hosts.vm.sleep import is_asleep

_USERS_LOGIN = ("password", "private_key_file", "private_key", "pkcs11_provider")
_USERS_ROUTE = ("port", "ssh_common_args", "ssh_extra_args", "scp_extra_args", "sftp_extra_args")
_SHARE_SECONDS = 10  # for a worker that is killed before it can close
# This worker's sockets, by host and user. Each item of a loop gets a new connection object.
_shared: dict[tuple[str, str], Path] = {}


def take_options_of_ssh(plugin: str) -> None:
    """Ansible has no way for one plugin's documentation to extend another's."""
    connection_loader.get("ssh", class_only=True)
    options = constants.config.get_configuration_definitions("connection", "ssh")
    constants.config.initialize_plugin_configuration_definitions("connection", plugin, options)


class LabConnection(ssh.Connection):  # type: ignore[misc]
    _is_undecided = False

    def _resolve_option_variables(self, variables: Mapping[str, Any], templar: Any) -> Any:
        self._host_variables = variables  # the delegate's, if the task has one
        return super()._resolve_option_variables(variables, templar)

    def set_options(self, task_keys: Mapping[str, Any] | None = None, **others: Any) -> None:
        super().set_options(task_keys=task_keys, **others)
        self._keywords = task_keys or {}

    def update_vars(self, variables: dict[str, Any]) -> None:
        """This is the last call before an action runs. Most of the lab's never connect."""
        super().update_vars(variables)
        name = self._keywords.get("delegate_to") or variables["inventory_hostname"]
        self._login = Login(name, Templar(variables=self._host_variables), self._keywords)
        self._is_undecided = self._login.kind.may_switch_power

    def get_option(self, option: str, hostvars: Any = None) -> Any:
        if self._is_undecided:
            self._is_undecided = False
            try:
                self._choose_login(self._login)
            except LabError as error:
                self._is_undecided = True  # wait_for_connection tries again
                raise AnsibleConnectionFailure(str(error)) from None
        return super().get_option(option, hostvars)

    def close(self) -> None:
        for socket in filter(Path.exists, _shared.values()):
            argv = ["ssh", "-Fnone", _control_path(socket), "-Oexit", "any"]
            subprocess.run(argv, input=b"", capture_output=True)
        super().close()

    def _choose_login(self, login: Login) -> None:
        if login.kind.is_vm:
            self._use_vm(login)
            return
        route = login.route()
        if route.image_arguments and self._runs_image(route):
            self._log_in_as_root()
            self._put_first(route.image_arguments)
        self._share_within_task()

    def _use_vm(self, login: Login) -> None:
        if not forwarded_ports(login.lab, login.name):  # its name might be another machine's
            raise LabError(f"the VM {login.name} has not been started yet. Run `smmlab up`")
        follow_inventory(login.lab, login.name, self._host_variables)
        if is_asleep(login.lab, login.name):
            raise AsleepError(login.name)
        self._options |= dict.fromkeys(_USERS_ROUTE)
        self._options["host"] = login.name
        self._options["ssh_args"] = vm_target(login.lab, login.name).arguments
        self._put_first("-oControlMaster=auto")
        self._log_in_as_root()
        self._share_within_task()
        os.environ.update(ssh_environment(login.name))  # this worker ends with its task

    def _runs_image(self, route: SshTarget) -> bool:
        argv = [*route.image.command("-oControlPath=none"), "true"]
        tried = subprocess.run(argv, input="", capture_output=True, text=True, errors="replace")
        if tried.returncode != 0 and OTHER_HOST_KEY not in tried.stderr:
            raise LabError(f"cannot reach {route.name}: {tried.stderr.strip()}")
        return tried.returncode == 0

    def _log_in_as_root(self) -> None:
        """Ansible then calls no sudo to become root, and a VM has none."""
        self._options |= dict.fromkeys(_USERS_LOGIN)
        self._options |= {"remote_user": "root", "host_key_checking": True, "pipelining": True}
        self._play_context.password = None

    def _share_within_task(self) -> None:
        """Between two tasks the host may be restarted, which would leave a dead connection."""
        folder = Path(self.get_option("control_path_dir")).expanduser()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        key = (self._login.name, self._options["remote_user"])
        socket = _shared.setdefault(key, folder / f"smmlab-{secrets.token_hex(4)}")
        self._put_first(shlex.join([f"-oControlPersist={_SHARE_SECONDS}", _control_path(socket)]))
        last = self._options["ssh_common_args"] or ""
        self._options["ssh_common_args"] = f"{last} {shlex.join(KEEP_ALIVE)}"

    def _put_first(self, arguments: str) -> None:
        """ssh keeps the first value of each option."""
        self._options["ssh_args"] = f"{arguments} {self._options['ssh_args'] or ''}"


def _control_path(socket: Path) -> str:
    return f"-oControlPath={quoted_path(socket)}"
