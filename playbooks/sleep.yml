---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Guard the keys
  hosts: lab
  gather_facts: false
  roles:
    - smmlab.lab.sleep
