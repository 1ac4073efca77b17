--- # `python -m smmlab.ansible.role_files` writes this from ReportSettings.
argument_specs:
  main:
    short_description: Write the report from the lab's results
    options:
      report_later:
        type: bool
        default: false
        description: Write nothing now, as a night reports once at its end.
