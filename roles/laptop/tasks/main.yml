---
- name: Set up packages, kernel arguments and the lid
  smmlab.lab.prepare_laptop:
    only_if_ready: false
