---
# An import cannot be left out, so this stands in for a playbook that the lab does not have.
- name: Do nothing
  hosts: lab
  gather_facts: false
  tasks: []
