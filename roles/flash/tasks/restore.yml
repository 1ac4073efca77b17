---
- name: Prepare the flash hosts
  ansible.builtin.import_tasks: flash_hosts.yml

- name: Put the backup on the chip, and boot it
  smmlab.lab.restore:
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
    flash: "{{ lookup('smmlab.lab.settings', 'flash') }}"
