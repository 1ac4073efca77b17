---
- name: Build and inspect the firmware
  smmlab.lab.firmware:
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    even_in_check_mode: "{{ firmware_even_in_check_mode | default(false) }}"
  register: firmware_built
