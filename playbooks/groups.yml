---
# An inventory need not define the group `lab`.
- name: Find the lab's hosts
  hosts: vm:x200:t60:linux:!lab
  gather_facts: false
  tasks:
    - name: Put each in the group lab
      ansible.builtin.group_by:
        key: lab
      changed_when: false
