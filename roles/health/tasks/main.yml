---
- name: Look at the disk, power and load
  smmlab_health:
