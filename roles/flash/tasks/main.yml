---
- name: Prepare the flash hosts
  ansible.builtin.import_tasks: flash_hosts.yml

- name: Flash the chip, boot, and confirm the running firmware
  smmlab.lab.flash:
    rom: "{{ flash_rom or firmware_built.rom | default('') }}"
    may_build: "{{ 'firmware' not in ansible_skip_tags }}"
    own: "{{ flash_rom is truthy }}"
    bring_up: "{{ flash_bring_up | bool }}"
    failed_hosts: "{{ ansible_play_hosts_all | reject('in', ansible_play_hosts) }}"
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
    flash: "{{ lookup('smmlab.lab.settings', 'flash') }}"
  register: flash_done
  throttle: 1
