---
- name: Find the lab's hosts
  ansible.builtin.import_playbook: groups.yml

- name: Check each host's health
  hosts: lab
  gather_facts: false
  roles:
    - smmlab.lab.health
