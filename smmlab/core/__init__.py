"""What every package may use: errors, files, places, units, and the boards and modes."""
