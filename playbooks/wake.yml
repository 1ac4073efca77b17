---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Wake the hosts
  hosts: lab
  gather_facts: false
  tasks:
    - name: Wake each one
      ansible.builtin.import_role:
        name: smmlab.lab.sleep
        tasks_from: wake
