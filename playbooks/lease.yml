---
- name: Lease the hosts
  hosts: x200:t60:vm
  tasks: []
