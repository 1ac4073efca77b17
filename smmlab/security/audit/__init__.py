"""Looking for the lab's own keys in the memory of its own hosts."""
