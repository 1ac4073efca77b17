---
- name: Find the lab's hosts
  ansible.builtin.import_playbook: groups.yml

- name: Lease
  hosts: "{{ lease_hosts | default('lab') }}"
  gather_facts: false
  roles:
    - smmlab.lab.lease
