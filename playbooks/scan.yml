---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Scan
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Prepare the controller
      ansible.builtin.import_role:
        name: smmlab.lab.controller
        tasks_from: packages
      tags: always

    - name: Check the servers
      ansible.builtin.import_role:
        name: smmlab.lab.server
        tasks_from: ready_to_inspect
      tags: scan

    - name: Scan and report
      vars:
        lab_always_goes_on: true # Ansible runs no `always` for a host that is unreachable, so it fails instead
      block:
        - name: Scan each host's servers
          ansible.builtin.import_role:
            name: smmlab.lab.scan
          tags: scan
      always:
        - name: Report, on failed scans too
          ansible.builtin.import_role:
            name: smmlab.lab.report
          tags: report
