--- # `python -m smmlab.ansible.role_files` writes this from ScanSettings.
# How far the scan goes.
scan_depth: standard

# The run whose folder takes the scans. Empty means a new folder.
scan_run: ""
