"""Making a host what the inventory says: flashing, preparing, certifying and starting servers."""
