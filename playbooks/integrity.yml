---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Ask the integrity monitors
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check the verdicts
      vars:
        lab_always_goes_on: true # Ansible runs no `always` for a host that is unreachable, so it fails instead
      block:
        - name: Ask each host
          ansible.builtin.import_role:
            name: smmlab.lab.integrity
          tags: audit
      always:
        - name: Report, on a failure too
          ansible.builtin.import_role:
            name: smmlab.lab.report
          tags: report
