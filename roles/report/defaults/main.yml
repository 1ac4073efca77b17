--- # `python -m smmlab.ansible.role_files` writes this from ReportSettings.
report_later: false
