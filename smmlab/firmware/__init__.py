"""Builds in the cache: sources, build root, firmware, server and guest image."""
