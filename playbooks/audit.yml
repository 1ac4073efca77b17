---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Audit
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
      vars:
        lab_skips_if_asleep: true
      tags: audit

    - name: Look for the keys
      vars:
        lab_always_goes_on: true # Ansible runs no `always` for a host that is unreachable, so it fails instead
      block:
        - name: Audit each host
          ansible.builtin.import_role:
            name: smmlab.lab.audit
          tags: audit
      always:
        - name: Report, on a leak too
          ansible.builtin.import_role:
            name: smmlab.lab.report
          tags: report
