"""Power drivers. Each is one module here with a class `Driver`, named by `power_driver`."""

import importlib
import pkgutil
from abc import ABC, abstractmethod

from smmlab.core.errors import UsageError
from smmlab.hosts.host import Host
from smmlab.power.settings import PowerSettings


class PowerDriver(ABC):
    needs_person = False
    works_on: type[Host] = Host  # the kind of host whose power it can switch

    def __init__(self, host: Host, settings: PowerSettings) -> None:
        self.check_kind(host.name, type(host))
        self.check(host.name, settings)
        self.host = host
        self.settings = settings

    @classmethod
    def check_kind(cls, name: str, kind: type[Host]) -> None:
        if not issubclass(kind, cls.works_on):
            driver, groups = cls.__module__.rpartition(".")[2], " or ".join(cls.works_on.groups)
            raise UsageError(f"power_driver is {driver}, but {name} is not in the group {groups}")

    @staticmethod  # noqa: B027 (some need nothing)
    def check(name: str, settings: PowerSettings) -> None:
        """Refuse settings with which it could not work."""

    @abstractmethod
    def turn_on(self) -> None: ...

    def arm(self) -> None:  # noqa: B027 (most need nothing)
        """Set the running system up so that `turn_on` will work once it is off."""

    def turn_off(self) -> None:  # noqa: B027 (not every driver can)
        """Cut the power. A system that answers has already been asked to shut down."""

    def fetch_console(self) -> None:  # noqa: B027 (most have nothing to fetch)
        """Bring the console's log to the controller, if it is written elsewhere."""

    def check_own_faults(self) -> None:  # noqa: B027 (most cannot tell)
        """After a failed boot, raise if the cause lies here and not in the host's firmware."""

    def reason_to_boot_again(self) -> str | None:
        """Why a boot that has not come up deserves a second try, if it does."""
        return None

    def is_on(self) -> bool | None:
        """None if the driver cannot tell."""
        return None


def find_driver(name: str) -> type[PowerDriver]:
    known = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in known:
        raise UsageError(f"power_driver is {name!r}, but must be one of {', '.join(known)}")
    driver: type[PowerDriver] = importlib.import_module(f"{__name__}.{name}").Driver
    return driver
