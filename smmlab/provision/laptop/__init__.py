"""A laptop as a host: preparing its system, and a disk image that is prepared already."""
