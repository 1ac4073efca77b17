---
- name: Certify each key and start its server
  smmlab.lab.serve:
