---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Attest
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check the quotes
      vars:
        lab_always_goes_on: true # Ansible runs no `always` for a host that is unreachable, so it fails instead
      block:
        - name: Attest each host
          ansible.builtin.import_role:
            name: smmlab.lab.attest
          tags: audit
      always:
        - name: Report, on a failure too
          ansible.builtin.import_role:
            name: smmlab.lab.report
          tags: report
