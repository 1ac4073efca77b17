---
- name: Install the packages that the controller lacks
  smmlab.lab.packages:
  run_once: true
