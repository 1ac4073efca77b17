"""The person at the controller's terminal, for what software cannot do to a laptop."""

from typing import Protocol


class Prompt(Protocol):
    @property
    def is_interactive(self) -> bool: ...

    def confirm(self, request: str) -> None:
        """Return once they say that it is done. Raises LabError if they do not, or are absent."""
