"""Expected failures. Each message names the cause and, where there is one, the fix."""


class LabError(Exception):
    """The work ran and found a problem."""

    exit_status = 1


class UsageError(LabError):
    """The work could not start: bad input or a missing tool."""

    exit_status = 2


class NotAvailableError(LabError):
    """A host cannot run a cell, which is no failure."""


class HostLostError(LabError):
    """A host cannot be reached, or stopped answering."""


class BootError(HostLostError):
    """A host was turned on and did not come up."""


class LeaseError(Exception):
    """A host is another command's. It is no LabError, so that no step carries on after one."""
