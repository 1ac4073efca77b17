--- # `python -m smmlab.ansible.role_files` writes this from AuditSettings.
# Whether `up`, and a run with variants, audit the host.
audit_in_up: true
