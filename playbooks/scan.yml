---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Scan
  hosts: lab
  gather_facts: false
  tasks:
    - name: Install what a scan needs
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

    - name: Scan and report
      vars:
        lab_always_goes_on: true # Ansible runs no `always` for a host that is unreachable, so it fails instead
      block:
        - name: Scan each host's servers
          ansible.builtin.import_role:
            name: smmlab.lab.scan
      always:
        - name: Report, on failed scans too
          ansible.builtin.import_role:
            name: smmlab.lab.report
