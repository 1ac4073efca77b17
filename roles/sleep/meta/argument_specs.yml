--- # `python -m smmlab.ansible.role_files` writes this from SleepSettings.
argument_specs:
  main:
    short_description: Suspend a host that has the sleep guard, or set its passwords
    options:
      sleep_enrol:
        type: bool
        default: false
        description: Set the passwords and stay awake, as --enrol does.
      sleep_password_file:
        type: str
        default: ""
        description: A file on the controller that holds the password.
      sleep_deletion_password_file:
        type: str
        default: ""
        description: A file of passwords that destroy the key.
      sleep_guesses:
        type: int
        default: 5
        description: So many wrong passwords destroy the key.
