"""Each module here defines `pages`, a Flask blueprint."""
