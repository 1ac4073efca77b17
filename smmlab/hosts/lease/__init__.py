"""Leases, which say which command may use a host. Each is kept on the host's machine."""
