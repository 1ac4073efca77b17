---
- name: Build and inspect the firmware
  smmlab_firmware:
    firmware_board: "{{ firmware_board }}"
    firmware_source: "{{ firmware_source | default('', true) }}"
    firmware_size: "{{ '' if firmware_size is none else firmware_size | string }}"
    firmware_lbmk: "{{ firmware_lbmk | default('', true) }}"
    firmware_flavour: "{{ firmware_flavour | default('', true) }}"
    firmware_word_bits: "{{ '' if firmware_word_bits is none else firmware_word_bits | string }}"
  register: firmware_built
