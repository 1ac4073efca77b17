"""The web page: the same lab directory and the same code as the commands, in a browser."""
