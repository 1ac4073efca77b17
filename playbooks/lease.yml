---
- name: Find the lab's hosts
  ansible.builtin.import_playbook: groups.yml

- name: Lease
  hosts: "{{ lease_hosts | default('lab') }}"
  gather_facts: false
  # This play also comes before a user's playbook, which may have other settings.
  strategy: ansible.builtin.linear
  timeout: 0
  tags: always
  roles:
    - smmlab.lab.login
    - smmlab.lab.lease
