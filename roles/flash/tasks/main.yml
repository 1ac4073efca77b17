---
- name: Flash the chip, boot, and confirm the running firmware
  smmlab.lab.flash:
    rom: "{{ flash_rom or firmware_built.rom }}"
    own: "{{ flash_rom is truthy }}"
    bring_up: "{{ flash_bring_up }}"
  throttle: 1
