--- # `python -m smmlab.ansible.role_files` writes this from LeaseSettings.
argument_specs:
  main:
    short_description: Keep other commands off the hosts until the playbook ends
    options:
      lease_seconds:
        type: int
        default: 30
        description: How long a lease outlasts its controller.
      lease_wait:
        type: float
        default: 0
        description: Seconds to wait for a busy host, as with --wait.
