---
# Touches no host. For a board that no host has: -e firmware_for=localhost -e firmware_board=...
- name: Build the firmware
  hosts: "{{ firmware_for | default('may_flash' | smmlab.lab.groups_where) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Prepare the controller
      ansible.builtin.import_role:
        name: smmlab.lab.controller
        tasks_from: packages
      tags: always

    - name: Build
      ansible.builtin.import_role:
        name: smmlab.lab.firmware
        tasks_from: build
      tags: firmware
