---
- name: Shut down
  smmlab.lab.power_off:
