"""A host as it is: its shell, facts and deployment, its VM, and who may use it."""
