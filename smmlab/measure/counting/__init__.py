"""Counting a VM's instructions, and naming the functions that ran them."""
