--- # `python -m smmlab.ansible.role_files` writes this from ServerSettings.
# The modes to deploy; all of them if empty, or `none`.
server_modes: []

# Worker processes in each server, nginx too.
server_workers: 1

# A group whose members may sign with the key in SMM. Empty means root alone.
server_sign_group: ""
