"""Building ROMs, the server and guest images in the cache, and reading ROMs."""
