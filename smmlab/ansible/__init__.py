"""What joins Ansible to the rest: the base of the action plugins, and starting a playbook."""
