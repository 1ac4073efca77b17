---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Audit
  hosts: lab
  gather_facts: false
  tasks:
    - name: Prepare the controller
      ansible.builtin.import_role:
        name: smmlab.lab.controller
        tasks_from: packages

    - name: Tidy
      ansible.builtin.import_role:
        name: smmlab.lab.power
        tasks_from: tidy

    - name: Refuse a host that is behind its sources
      ansible.builtin.import_role:
        name: smmlab.lab.server
        tasks_from: check

    - name: Look for the keys
      vars:
        lab_always_goes_on: true # Ansible runs no `always` for a host that is unreachable, so it fails instead
      block:
        - name: Audit each host
          ansible.builtin.import_role:
            name: smmlab.lab.audit
      always:
        - name: Report, on a leak too
          ansible.builtin.import_role:
            name: smmlab.lab.report
