--- # `python -m smmlab.ansible.role_files` writes this from OwnRolesSettings.
# The roles to apply, in order, before deploying.
own_roles_before: []

# The roles to apply, in order, after deploying.
own_roles_after: []

# Which of the two lists to apply. The playbooks set this.
own_roles_stage: after
