--- # `python -m smmlab.ansible.role_files` writes this from ScanSettings.
argument_specs:
  main:
    short_description: Grade each mode's server, try real clients on it, and store that under results/
    options:
      scan_depth:
        type: str
        choices:
          - quick
          - standard
          - full
        default: standard
        description: How far the scan goes.
      scan_run:
        type: str
        default: ""
        description: The run whose folder takes the scans. Empty means a new folder.
