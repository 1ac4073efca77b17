---
- name: Look at the host
  smmlab.lab.status:
