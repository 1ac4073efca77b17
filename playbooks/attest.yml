---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Attest
  hosts: lab
  gather_facts: false
  tasks:
    - name: Check the quotes
      block:
        - name: Attest each host
          ansible.builtin.import_role:
            name: smmlab.lab.attest
      always:
        - name: Report, on a failure too
          ansible.builtin.import_role:
            name: smmlab.lab.report
