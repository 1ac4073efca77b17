--- # `python -m smmlab.ansible.role_files` writes this from AuditSettings.
audit_in_up: true
