"""A person presses the button."""

from smmlab.power.drivers import PowerDriver


class Driver(PowerDriver):
    needs_person = True

    def turn_on(self) -> None:
        name = self.host.name
        self.host.prompt.confirm(f"{name} does not answer. Turn it on, with no clip on its chip.")
