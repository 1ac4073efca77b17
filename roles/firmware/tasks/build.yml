---
- name: Build and inspect the firmware
  smmlab.lab.firmware:
  register: firmware_built
