---
- name: Cycle the power of a host that is on and silent
  smmlab.lab.revive:
