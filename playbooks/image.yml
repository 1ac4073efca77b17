---
- name: Make the disk image
  hosts: "{{ 'is_laptop' | smmlab.lab.groups_where }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - smmlab.lab.image
