"""Reading firmware images. Pure functions of bytes, which may be anything."""
