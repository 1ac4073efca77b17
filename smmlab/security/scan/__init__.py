"""Grading a TLS server as SSL Labs would, and trying real clients on it."""
