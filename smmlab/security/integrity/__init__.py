"""Asking the integrity monitor in SMM whether the kernel has changed."""
