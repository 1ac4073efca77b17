---
- name: Packages
  ansible.builtin.import_tasks: packages.yml
  tags: always

- name: Get the sources, the build root and the guest image
  smmlab.lab.prefetch:
    hosts: "{{ lookup('smmlab.lab.settings', 'firmware', 'server', hosts=ansible_play_hosts) }}"
  run_once: true
  tags: firmware
