--- # `python -m smmlab.ansible.role_files` writes this from SleepSettings.
# Set the passwords and stay awake, as --enrol does.
sleep_enrol: false

# A file on the controller that holds the password.
sleep_password_file: ""

# A file of passwords that destroy the key.
sleep_deletion_password_file: ""

# So many wrong passwords destroy the key.
sleep_guesses: 5
