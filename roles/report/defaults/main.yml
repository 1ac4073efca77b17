--- # `python -m smmlab.ansible.role_files` writes this from ReportSettings.
# Write nothing now, as a night reports once at its end.
report_later: false
