"""Writing firmware to a host's chip."""
