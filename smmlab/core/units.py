"""The units that a user's tool may print, and the base units in which values are stored."""

_TIMES = {"ns": 1e-9, "us": 1e-6, "\N{MICRO SIGN}s": 1e-6, "\N{GREEK SMALL LETTER MU}s": 1e-6}
_TIMES |= {"ms": 1e-3, "min": 60}
_DECIMAL = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9}
_BINARY = {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30}
_SIZES = {f"{prefix}B": scale for prefix, scale in (_DECIMAL | _BINARY).items()}
_SIZES |= {f"{prefix}bit": scale / 8 for prefix, scale in _DECIMAL.items()}
_KNOWN = {
    **{unit: ("s", scale) for unit, scale in _TIMES.items()},
    **{unit: ("B", scale) for unit, scale in _SIZES.items()},
    **{f"{unit}/s": ("B/s", scale) for unit, scale in _SIZES.items()},
    **{f"{prefix}bps": ("B/s", scale / 8) for prefix, scale in _DECIMAL.items()},
    **{f"{prefix}Hz": ("1/s", scale) for prefix, scale in _DECIMAL.items()},
    "%": ("1", 0.01),
    "/s": ("1/s", 1),
}


def base_unit(unit: str) -> tuple[str, float]:
    """And what to multiply by. A unit that is not known here is kept as it is."""
    if unit.removesuffix("/s") == "KB":
        raise ValueError(f"{unit} is ambiguous; write kB for 1000 bytes, or KiB for 1024")
    return _KNOWN.get(unit, (unit, 1))
