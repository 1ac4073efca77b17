---
ansible_ssh_common_args: "{{ inventory_hostname | smmlab.lab.vm_ssh_arguments(inventory_file) }}"
ansible_python_interpreter: /usr/bin/python3
