---
- name: Put the backup on the chip, and boot it
  smmlab.lab.restore:
