"""The only code that imports Ansible: the base of the plugins, and starting a playbook."""
