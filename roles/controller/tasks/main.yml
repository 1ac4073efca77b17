---
- name: Packages
  ansible.builtin.import_tasks: packages.yml

- name: Get the sources, the build root and the guest image
  smmlab.lab.prefetch:
    guest: "{{ ansible_play_hosts | map('extract', hostvars, 'group_names') | map('smmlab.lab.kind') | map(attribute='is_vm') is any }}"
  run_once: true
