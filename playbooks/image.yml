---
- name: Make the disk image
  hosts: x200:t60
  gather_facts: false
  roles:
    - smmlab.lab.image
