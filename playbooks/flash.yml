---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Flash
  hosts: lab
  gather_facts: false
  tasks:
    - name: Prepare the controller
      ansible.builtin.import_role:
        name: smmlab.lab.controller
        tasks_from: packages

    - name: Make the VMs
      ansible.builtin.include_role:
        name: smmlab.lab.vm
      when: (group_names | smmlab.lab.kind).is_vm

    - name: Build, unless the user has brought a ROM
      ansible.builtin.import_role:
        name: smmlab.lab.firmware
        tasks_from: build
      when: not flash_rom

    - name: Write
      ansible.builtin.import_role:
        name: smmlab.lab.flash
