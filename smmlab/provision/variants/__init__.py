"""Builds of the firmware and the server that differ from the shipped one."""
