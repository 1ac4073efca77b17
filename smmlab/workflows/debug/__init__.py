"""Attaching GDB to the SMI handler of a VM."""
