---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Restore
  hosts: lab
  gather_facts: false
  tasks:
    - name: Prepare the controller
      ansible.builtin.import_role:
        name: smmlab.lab.controller
        tasks_from: packages

    - name: Write
      ansible.builtin.import_role:
        name: smmlab.lab.flash
        tasks_from: restore
