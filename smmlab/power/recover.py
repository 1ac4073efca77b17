"""Bringing back a host that has stopped answering."""

from smmlab.core.errors import BootError, HostLostError, LabError
from smmlab.power.switch import Switch


class PowerRecovery:
    """It cycles a host's power once at most: one that hangs again needs a person."""

    def __init__(self, switch: Switch) -> None:
        self._switch = switch
        self.cycled = False

    def wake(self) -> None:
        """Turn on a host that an earlier command may have left off or hung."""
        if self._switch.look():
            return
        try:
            self._require_power_control()
            self._switch.boot()
        except BootError as error:
            # A silent host shows no lease. It may be silent only to us, and being flashed.
            if not (self._switch.host.locks_outlast_power or self._switch.settings.power_exclusive):
                raise LabError(
                    f"{error}\nIts power is not cut, as another controller may be using it. "
                    "If none ever does, set power_exclusive=true"
                ) from None
            self.cycle(error)

    def cycle(self, cause: HostLostError) -> None:
        host = self._switch.host
        if self.cycled:
            raise LabError(
                f"{cause}\n{host.name} is set aside, as it was power-cycled once already"
            )
        self.cycled = True
        try:
            self._require_power_control()
            self._switch.power_cycle()
        except LabError as error:
            raise LabError(f"{cause}\n{host.name} is set aside: {error}") from None

    def _require_power_control(self) -> None:
        self._switch.require_control("power-cycled, and it does not answer")
        if self._switch.driver.needs_person and not self._switch.host.prompt.is_interactive:
            name = self._switch.host.name
            raise LabError(f"{name} does not answer, and only a person can work its power")
