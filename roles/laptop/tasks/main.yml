---
- name: Set up packages, kernel arguments and the lid
  smmlab_prepare_laptop:
    only_if_ready: false
