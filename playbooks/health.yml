---
- name: Check each host's health
  hosts: x200:t60:vm
  roles:
    - health
