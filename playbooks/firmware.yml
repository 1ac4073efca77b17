---
- name: Find the lab's hosts
  ansible.builtin.import_playbook: groups.yml

# Touches no host. For a board that no host has: -e firmware_for=localhost -e firmware_board=...
- name: Build the firmware
  hosts: "{{ firmware_for | default('lab') }}"
  gather_facts: false
  tasks:
    - name: Prepare the controller
      ansible.builtin.import_role:
        name: smmlab.lab.controller
        tasks_from: packages

    - name: Build
      ansible.builtin.import_role:
        name: smmlab.lab.firmware
        tasks_from: build
