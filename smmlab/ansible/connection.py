"""How a host is reached, from the settings that Ansible's own connection would use."""

import multiprocessing
import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from ansible import constants
from ansible.errors import AnsibleValueOmittedError
from ansible.inventory.host import Host
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.loader import become_loader, connection_loader
from ansible.template import Templar

from smmlab.ansible.lab_directory import lab_of
from smmlab.core.errors import UsageError
from smmlab.core.host_kinds import kind_of
from smmlab.core.places import Lab
from smmlab.hosts.become import Become
from smmlab.hosts.passwords import Passwords, remember_passwords
from smmlab.hosts.shell import Session
from smmlab.hosts.ssh import SshTarget
from smmlab.hosts.vm.network import vm_target
from smmlab.provision.laptop.login import image_arguments

_SSH_PLUGINS = ("ssh", "smmlab.lab.ssh")
_BECOME_METHODS: tuple[Literal["sudo", "su"], ...] = ("sudo", "su")
_KEYWORDS = ("connection", "remote_user", "port", "become", "become_method", "become_user")
_KEYWORDS_OF_BECOME = ("become_exe", "become_flags")
_UNSUPPORTED = {
    "private_key": "Use private_key_file, or load the key into your ssh-agent",
    "pkcs11_provider": "Load the token into your ssh-agent",
}
_CONFIG_SECONDS = 30


class Login:
    """One host's settings. `keywords` are a task's, which rank below the host's variables."""

    def __init__(self, name: str, templar: Templar, keywords: Mapping[str, Any]) -> None:
        self.name = name
        self._templar = templar
        self._keywords = keywords
        self.kind = kind_of(self._variable("group_names") or ())

    @property
    def lab(self) -> Lab:
        return lab_of(self._templar.available_variables)

    @property
    def connection(self) -> str:
        return self._plugin("connection")

    @property
    def is_local(self) -> bool:
        return self.connection == "local"

    @property
    def uses_ssh(self) -> bool:
        return self.connection in _SSH_PLUGINS

    @property
    def address(self) -> str:
        return str(self._option("host") or self.name)

    def session(self, *, root: bool) -> Session:
        if not self.is_local:
            return self.target().session(root=root)
        if self.kind.may_switch_power:
            advice = "It would treat the controller as that host, and might restart it. Use ssh"
            raise self._refusal("connection local", advice)
        if not self._variable("ansible_connection"):  # a play's or ansible.cfg's is for every host
            advice = "Use ssh, or give the host ansible_connection=local if it is the controller"
            raise self._refusal("connection local", advice)
        # Another name for the controller runs as the user, as the controller does.
        if not root or not (self._asks_to_become() or self.kind.is_lab_host):
            return Session(self.name)
        become = self._become()
        remember_passwords(self.name, self._passwords(become))
        return Session(self.name, ["sh", "-c", become.start_shell(self.name)], self.name)

    def target(self) -> SshTarget:
        """Refuses what the lab's sessions cannot honour, and hands them the host's passwords."""
        if not self.uses_ssh:
            raise self._refusal(f"connection {self.connection}", "Use ssh or local")
        if self.kind.is_vm:
            return vm_target(self.lab, self.name, str(self._option("ssh_executable")))
        for key, advice in _UNSUPPORTED.items():
            if self._option(key):
                raise self._refusal(key, advice)
        become = self._become()
        passwords = self._passwords(become)
        remember_passwords(self.name, passwords)
        return replace(self.route(), become=become, takes_password=bool(passwords.ssh))

    def route(self) -> SshTarget:
        """What the user's settings say of the way there. It is not for a VM."""
        arguments = [self._option(f"ssh_{kind}args") or "" for kind in ("", "common_", "extra_")]
        if self.kind.may_switch_power:  # a shared connection could date from before its last boot
            arguments.insert(0, "-oControlPath=none")
        user, key_file = self._option("remote_user"), self._option("private_key_file")
        port = self._option("port")
        return SshTarget(
            name=self.name,
            address=self.address,
            port=int(port) if port else None,
            user=str(user) if user else None,
            key_file=str(key_file) if key_file else None,
            check_host_key=bool(self._option("host_key_checking")),
            executable=str(self._option("ssh_executable")),
            arguments=" ".join(arguments),
            connect_seconds=int(self._option("timeout")),
            connect_attempts=int(self._option("reconnection_retries")) + 1,
            image_arguments=image_arguments(self.lab, self.name) if self.kind.is_laptop else "",
        )

    def is_root(self) -> bool:
        """Whether the login is root's. The host is not asked."""
        if self.is_local:
            return os.geteuid() == 0
        if self.kind.is_vm:
            return True
        if not self.uses_ssh:
            return False
        own = replace(self.route(), image_arguments="")
        return (own.user or _configured_user(tuple(own.command("-G")))) == "root"

    def _asks_to_become(self) -> bool:
        given = self._variable("ansible_become")
        if given is None:
            given = self._keyword("become") or False
        return bool(boolean(given))

    def _become(self) -> Become:
        if self._variable("ansible_become") is not None and not self._asks_to_become():
            return Become("none")
        named = self._plugin("become_method")
        for method in _BECOME_METHODS:
            if method == named:
                if method == "sudo" and self._option("sudo_chdir", method):
                    raise self._refusal("sudo_chdir", "Leave it unset for this host")
                keys = ("become_user", *_KEYWORDS_OF_BECOME)
                return Become(method, *(str(self._option(key, method) or "") for key in keys))
        if self.is_root():
            return Become()
        raise self._refusal(f"become_method {named}", "Use sudo or su, or log in as root")

    def _passwords(self, become: Become) -> Passwords:
        allowed = self._option("password_mechanism") != "disable"
        ssh = self._option("password") if allowed else None
        root = None if become.method == "none" else self._option("become_pass", become.method)
        prompt = self._option("sshpass_prompt")
        return Passwords(*("" if each is None else str(each) for each in (ssh, root, prompt)))

    def _plugin(self, keyword: str) -> str:
        named = self._variable(f"ansible_{keyword}") or self._keyword(keyword)
        return str(named).removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")

    def _option(self, key: str, plugin: str = "ssh") -> Any:
        kind = "connection" if plugin == "ssh" else "become"
        loader = connection_loader if plugin == "ssh" else become_loader
        loader.get(plugin, class_only=True)  # registers the options
        entries = constants.config.get_configuration_definitions(kind, plugin)[key].get("vars", ())
        return constants.config.get_config_value(
            key,
            plugin_type=kind,
            plugin_name=plugin,
            keys={key: self._keyword(key)},
            variables={entry["name"]: self._variable(entry["name"]) for entry in entries},
        )

    def _variable(self, name: str) -> Any:
        return self._evaluate(self._templar.available_variables.get(name))

    def _keyword(self, name: str) -> Any:
        return self._evaluate(self._keywords.get(name))

    def _evaluate(self, value: object) -> Any:
        """Renders a template, and opens a vault."""
        try:
            return self._templar.template(value)
        except AnsibleValueOmittedError:
            return None

    def _refusal(self, setting: str, advice: str) -> UsageError:
        return UsageError(
            f"the lab's own session on {self.name} cannot honour the setting {setting}. {advice}"
        )


def login_to(name: str) -> Login:
    """As if the running task were delegated to that host. It works only in Ansible's workers."""
    worker: Any = multiprocessing.current_process()
    task, manager = worker._task, worker._variable_manager
    host = manager._inventory.get_host(name) or Host(name)
    variables = manager.get_vars(play=task.get_play(), host=host, task=task)
    keywords = {key: getattr(task, key) for key in (*_KEYWORDS, *_KEYWORDS_OF_BECOME)}
    # Those of -k and -K. The task's own copy has those of its host's variables in their place.
    typed = worker._play_context
    keywords |= {"password": typed.password or None, "become_pass": typed.become_pass or None}
    return Login(name, Templar(worker._loader, variables), keywords)


@cache
def _configured_user(show_config: tuple[str, ...]) -> str:
    """ssh takes it from its own files, or else from the controller's user."""
    shown = subprocess.run(
        show_config, input="", capture_output=True, text=True, timeout=_CONFIG_SECONDS
    )
    user = re.search(r"^user (.*)", shown.stdout, re.MULTILINE)
    return user[1] if user else ""
