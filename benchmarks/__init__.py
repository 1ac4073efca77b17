"""The scripts behind docs/speed.md."""
