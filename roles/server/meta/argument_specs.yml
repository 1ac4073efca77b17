--- # `python -m smmlab.ansible.role_files` writes this from ServerSettings.
argument_specs:
  main:
    short_description: Deploy the TLS server in each mode, and nginx
    options:
      server_modes:
        type: list
        elements: str
        default: []
        description: The modes to deploy; all of them if empty, or `none`.
      server_workers:
        type: int
        default: 1
        description: Worker processes in each server, nginx too.
      server_sign_group:
        type: str
        default: ""
        description: A group whose members may sign with the key in SMM. Empty means root alone.
