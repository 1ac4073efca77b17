"""Power drivers. Each is one file with a class `Driver`, here or in the lab's power_drivers/.

A driver with variables of its own declares them in a class `Settings(PowerSettings)`.
"""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from smmlab.core.errors import UsageError
from smmlab.core.extensions import Modules, cached_for_lab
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
            driver = cls.__module__.rpartition(".")[2]
            groups = " or ".join(cls.works_on.kind.groups)
            raise UsageError(f"power_driver is {driver}, but {name} is not in the group {groups}")

    @staticmethod  # noqa: B027 (some need nothing)
    def check(name: str, settings: Any) -> None:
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


DRIVERS = Modules("power driver", __name__, "power_drivers", "Driver", PowerDriver)


def find_driver(name: str) -> type[PowerDriver]:
    known = DRIVERS.names()
    if name not in known:
        raise UsageError(f"power_driver is {name!r}, but must be one of {', '.join(known)}")
    driver: type[PowerDriver] = DRIVERS.load(name).Driver
    return driver


@cached_for_lab
def all_power_settings() -> type[PowerSettings]:
    """The common variables and every driver's, so that one driver can build on another."""
    models = [PowerSettings]
    for name in DRIVERS.names():
        with suppress(ImportError):  # only a host that has this driver needs what it imports
            models.append(_settings_of(name))
    _check_declarations(models)
    subclasses_first = sorted(dict.fromkeys(models), key=lambda model: -len(model.__mro__))
    return type("AllPowerSettings", tuple(subclasses_first), {})


def _settings_of(name: str) -> type[PowerSettings]:
    module = DRIVERS.load(name)
    model = getattr(module, "Settings", PowerSettings)
    if not (isinstance(model, type) and issubclass(model, PowerSettings)):
        raise UsageError(f"{module.__file__}: Settings must be a subclass of PowerSettings")
    return model


def _check_declarations(models: list[type[PowerSettings]]) -> None:
    """Every host has every driver's variables, so each needs a default, and only one."""
    owners: dict[str, str] = {}
    for model in models:
        for name in model.__annotations__.keys() & model.model_fields:
            if owners.setdefault(name, model.__module__) != model.__module__:
                raise UsageError(f"{owners[name]} and {model.__module__} both declare {name}")
            if model is not PowerSettings and model.model_fields[name].is_required():
                raise UsageError(f"{model.__module__} must give {name} a default")
