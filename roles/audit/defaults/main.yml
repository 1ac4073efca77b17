--- # `python -m smmlab.ansible.role_files` writes this from AuditSettings.
# Whether `up` audits the host.
audit_in_up: true
