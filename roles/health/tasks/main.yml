---
- name: Look at the disk, power and load
  smmlab.lab.health:
