--- # `python -m smmlab.ansible.role_files` writes this from AuditSettings.
argument_specs:
  main:
    short_description: Read the host's locks, and search its memory for each mode's key
    options:
      audit_in_up:
        type: bool
        default: true
        description: Whether `up`, and a run with variants, audit the host.
