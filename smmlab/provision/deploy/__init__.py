"""Putting the servers on a host, with their keys and certificates."""
