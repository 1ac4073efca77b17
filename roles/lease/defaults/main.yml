--- # `python -m smmlab.ansible.role_files` writes this from LeaseSettings.
lease_seconds: 30
lease_wait: 0
