--- # `python -m smmlab.ansible.role_files` writes this from ServerSettings.
server_modes: []
server_workers: 1
