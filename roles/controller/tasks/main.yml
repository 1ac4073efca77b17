---
- name: Packages
  ansible.builtin.import_tasks: packages.yml

- name: Get the sources, the build root and the guest image
  smmlab.lab.prefetch:
    guest: "{{ ansible_play_hosts | intersect(groups.vm | default([])) | length > 0 }}"
  run_once: true
