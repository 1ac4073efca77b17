"""The base of the action plugins, which turn a task into one call of plain Python."""

import json
import multiprocessing
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from pydantic import ValidationError, validate_call

from smmlab.ansible.arguments import explain_refusal
from smmlab.ansible.connection import login_to
from smmlab.ansible.kind_variables import kind_fault
from smmlab.ansible.lab_directory import lab_of
from smmlab.ansible.lab_lock import LEASE_SET_VARIABLE
from smmlab.ansible.parent_watch import exit_with_parent
from smmlab.ansible.play_settings import check_play_settings
from smmlab.ansible.prompt import TerminalPrompt
from smmlab.ansible.variable_typos import misread_values
from smmlab.ansible.vm_hosts import follow_inventory
from smmlab.core.errors import (
    AsleepError,
    BecomeError,
    BootError,
    HostLostError,
    LabError,
    LeaseError,
    LoginError,
    UsageError,
)
from smmlab.core.extensions import use_lab
from smmlab.core.places import CONTROLLER, Lab
from smmlab.firmware.settings import FirmwareSettings
from smmlab.hosts.host import Host
from smmlab.hosts.kinds import host_kind
from smmlab.hosts.lease.acquire import lease_location
from smmlab.hosts.lease.lease import Lease
from smmlab.hosts.lease.lease_set import LeaseSet
from smmlab.hosts.lease.processes import Process
from smmlab.hosts.shell import Session
from smmlab.hosts.vm.settings import VmSettings
from smmlab.provision.deploy.settings import ServerSettings
from smmlab.provision.flash.chip_write import is_writing
from smmlab.provision.outdated import Wanted

Result = dict[str, object]


class LabAction(ActionBase):  # type: ignore[misc]
    """A subclass defines `step`, whose parameters are the task's arguments.

    ansible-doc shows the plugin's docstring, and the text in each parameter's `Annotated`. A
    parameter that is named as an inventory variable has that variable's description.
    Its result may hold `changed`, a `msg` to show, and an `answer` for the command line.
    Ansible skips it under --check, unless it sets `_supports_check_mode`.
    """

    _requires_connection = False
    _supports_check_mode = False
    stores_failures = False  # a silent host is one of those, so no HostLostError tells of it
    takes_sleeping_host = False
    step: Callable[..., Result]

    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        try:
            with use_lab(self.lab), self.lease_set.worker_lock(), ExitStack() as self._sessions:
                check_play_settings(self._task)
                exit_with_parent(self.playbook, self.lease_set.owner, partial(is_writing, self.lab))
                self._refuse_misread_values()
                self._refuse_kind_fault()
                arguments = json.loads(json.dumps(self._task.args))
                step = validate_call(config={"coerce_numbers_to_str": True})(self.step)
                result = {"changed": False, **step(**arguments)}
        except ValidationError as error:
            return _failure(UsageError(explain_refusal(error, self._task.args)))
        except LabError as error:
            if isinstance(error, AsleepError) and self.variables.get("lab_skips_if_asleep"):
                return {"skipped": True, "msg": str(error)}
            result = _failure(error)
            if _is_unreachable(error):
                return self._as_unreachable(result)
        except (LeaseError, OSError) as error:
            return _failure(LabError(str(error)))
        if result.get("failed") and self.stores_failures and self._never_answered():
            return self._as_unreachable(result)
        return result

    @cached_property
    def lab(self) -> Lab:
        return lab_of(self.variables)

    @cached_property
    def lease_set(self) -> LeaseSet:
        """The command line's, or else one that lasts as long as this playbook."""
        own = Path(constants.DEFAULT_LOCAL_TMP, "smmlab-lease-set")
        return LeaseSet(Path(os.environ.get(LEASE_SET_VARIABLE, own)))

    @cached_property
    def playbook(self) -> Process:
        parent = multiprocessing.parent_process()
        return Process.of((parent and parent.pid) or os.getppid())

    @cached_property
    def host(self) -> Host:
        """Its shell runs commands only while the lease is ours, if this playbook takes leases."""
        host = self.host_named(str(self.variables["inventory_hostname"]))
        if not self.takes_sleeping_host:
            host.require_awake()
        if seconds := self.lease_set.lease_seconds(host.name):
            lease = Lease(self.lease_set, lease_location(host, seconds))
            lease.check()
            host.shell.before_each = partial(
                self._check_unless_flashing, partial(lease.confirm, self.say)
            )
            with suppress(HostLostError):  # a VM's power and chip are not reached by that shell
                if host.locks_outlast_power:
                    lease.confirm(self.say)
        return host

    def wanted_from(
        self, firmware: FirmwareSettings, server: ServerSettings, vm: VmSettings
    ) -> Wanted:
        return Wanted(firmware, server, vm if self.host.is_vm else None)

    def kind_of(self, name: str) -> type[Host]:
        return host_kind(self.variables["hostvars"][name]["group_names"])

    def may_be_off(self, name: str) -> bool:
        """Under --check, a silent host is no failure if a real run would have turned it on."""
        return bool(self._task.check_mode) and self.kind_of(name).kind.may_switch_power

    def host_named(self, name: str) -> Host:
        return self.kind_of(name)(
            lab=self.lab,
            name=name,
            address=login_to(name).address,
            shell=self.shell_on(name, root=True),
            say=lambda text: self.say(f"{name}: {text}"),
            prompt=TerminalPrompt(),
        )

    def shell_on(self, name: str, *, root: bool) -> Session:
        """A shell on any host of the inventory. The controller's runs as the user."""
        session = self._sessions.enter_context(self._session(name, root=root))
        session.before_each = session.meanwhile = partial(
            self._check_unless_flashing, self._check_lease
        )
        return session

    def _session(self, name: str, *, root: bool) -> Session:
        if name == CONTROLLER:
            return Session(name)
        if name not in self.variables["groups"]["all"]:
            raise UsageError(f"{name} is not a host in {self.lab.inventory}")
        if name == self.variables["inventory_hostname"] and self._task.delegate_to not in (
            None,
            name,
        ):
            raise UsageError(f"this step works on {name} itself, and cannot honour delegate_to")
        follow_inventory(self.lab, name, self.variables)
        session = login_to(name).session(root=root)
        session.environment = self._compute_environment_string()
        return session

    def _never_answered(self) -> bool:
        host: Host | None = vars(self).get("host")
        if host is None or host.shell.has_answered:
            return False
        return _is_unreachable(host.shell.last_loss)

    def _as_unreachable(self, failure: Result) -> Result:
        # Ansible runs no `always` for an unreachable host, and lets the others of a run_once go on.
        must_fail = self.variables.get("lab_always_goes_on") or self._task.run_once
        if must_fail and not self._task.ignore_unreachable:
            return failure
        return {**failure, "failed": False, "unreachable": True}

    def _refuse_misread_values(self) -> None:
        name = self.variables["inventory_hostname"]
        if name == CONTROLLER:
            return
        if faults := misread_values(self.lab, name, self.variables["hostvars"].raw_get(name)):
            raise UsageError("\n".join(faults))

    def _refuse_kind_fault(self) -> None:
        name, groups = self.variables["inventory_hostname"], self.variables["group_names"]
        if fault := kind_fault(self._task.get_variable_manager(), name, groups):
            raise UsageError(fault)

    def _check_lease(self) -> None:
        if reason := self.lease_set.refusal(self.variables["inventory_hostname"]):
            raise LeaseError(reason)

    def _check_unless_flashing(self, check: Callable[[], None]) -> None:
        """A chip that is being written is finished, whoever has the lease by now."""
        try:
            check()
        except LeaseError:
            if not is_writing(self.lab):
                raise

    def say(self, text: str) -> None:
        Display().display("\n".join(f"      {line}" for line in text.splitlines()))


def would(change: str) -> Result:
    """A step's result under --check."""
    return {"changed": True, "msg": f"would {change}"}


def _is_unreachable(error: LabError | None) -> bool:
    """A host that was to be booted and did not come up has failed, as its firmware may be bad."""
    is_lost = isinstance(error, HostLostError | LoginError)
    return is_lost and not isinstance(error, BecomeError | BootError)


def _failure(error: LabError) -> Result:
    return {"failed": True, "msg": str(error), "exit_status": error.exit_status}


def scratch_folder() -> Path:
    """One playbook's workers share it, and Ansible removes it when that ends."""
    return Path(constants.DEFAULT_LOCAL_TMP)
