---
lease_seconds: 30

# For one command, not for an inventory.
lease_wait: 0
