---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Check the servers
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check the servers
      ansible.builtin.import_role:
        name: smmlab.lab.server
        tasks_from: ready_to_measure
      tags: measure

- name: Measure
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Measure and report
      vars:
        lab_always_goes_on: true # Ansible runs no `always` for a host that is unreachable, so it fails instead
      block:
        - name: Take each host's samples
          ansible.builtin.import_role:
            name: smmlab.lab.bench
          tags: measure
      always:
        - name: Report, on failures too
          ansible.builtin.import_role:
            name: smmlab.lab.report
          tags: report
