--- # `python -m smmlab.ansible.role_files` writes this from LeaseSettings.
# How long a lease outlasts its controller.
lease_seconds: 30

# Seconds to wait for a busy host, as with --wait.
lease_wait: 0
