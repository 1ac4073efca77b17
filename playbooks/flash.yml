---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml
  vars:
    lease_hosts: "{{ 'may_flash' | smmlab.lab.groups_where }}"

- name: Flash
  hosts: "{{ 'may_flash' | smmlab.lab.groups_where }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Prepare the controller
      ansible.builtin.import_role:
        name: smmlab.lab.controller
        tasks_from: packages
      tags: always

    - name: Make the VMs
      ansible.builtin.import_role:
        name: smmlab.lab.vm
      when: (group_names | smmlab.lab.kind).is_vm
      tags: flash

    - name: Build, unless the user has brought a ROM
      ansible.builtin.import_role:
        name: smmlab.lab.firmware
        tasks_from: build
      vars:
        # A dry run then puts a laptop's real ROM through the checks.
        firmware_even_in_check_mode: "{{ (group_names | smmlab.lab.kind).is_laptop }}"
      when: not flash_rom
      tags: firmware

    - name: Write
      ansible.builtin.import_role:
        name: smmlab.lab.flash
      tags: flash
