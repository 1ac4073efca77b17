--- # `python -m smmlab.ansible.role_files` writes this from ScanSettings.
scan_depth: standard
scan_run: ""
