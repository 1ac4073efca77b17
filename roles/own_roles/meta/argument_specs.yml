--- # `python -m smmlab.ansible.role_files` writes this from OwnRolesSettings.
argument_specs:
  main:
    short_description: Apply the lab's own roles, and note them for each run's provenance
    options:
      own_roles_before:
        type: list
        elements: str
        default: []
        description: The roles to apply, in order, before deploying.
      own_roles_after:
        type: list
        elements: str
        default: []
        description: The roles to apply, in order, after deploying.
      own_roles_stage:
        type: str
        choices:
          - before
          - after
        default: after
        description: Which of the two lists to apply. The playbooks set this.
