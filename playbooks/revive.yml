---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Revive the hosts that hung since their last use
  hosts: lab
  gather_facts: false
  tasks:
    - name: Revive
      ansible.builtin.import_role:
        name: smmlab.lab.power
        tasks_from: revive
