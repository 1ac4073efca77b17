"""Who may use a host, and whose turn it is on a machine. Both are kept on that machine."""
