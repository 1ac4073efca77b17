---
- name: Set up packages, kernel arguments and the lid, if the laptop is up
  smmlab.lab.prepare_laptop:
    only_if_ready: true
