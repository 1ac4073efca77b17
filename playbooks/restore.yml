---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml
  vars:
    lease_hosts: "{{ 'may_flash' | smmlab.lab.groups_where }}"

- name: Restore
  hosts: "{{ 'may_flash' | smmlab.lab.groups_where }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Prepare the controller
      ansible.builtin.import_role:
        name: smmlab.lab.controller
        tasks_from: packages
      tags: always

    - name: Write
      ansible.builtin.import_role:
        name: smmlab.lab.flash
        tasks_from: restore
      tags: flash
