---
- name: Build and inspect the firmware
  smmlab.lab.firmware:
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
  register: firmware_built
