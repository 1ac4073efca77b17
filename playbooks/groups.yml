---
# An inventory need not define the group `lab`.
- name: Find the lab's hosts
  hosts: "{{ 'is_lab_host' | smmlab.lab.groups_where + ['!lab'] }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Put each in the group lab
      ansible.builtin.group_by:
        key: lab
      changed_when: false
