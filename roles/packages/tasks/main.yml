---
- name: Look for missing packages
  smmlab.lab.missing_packages:
    names: "{{ packages_names }}"
    host: "{{ packages_host }}"
  register: packages_found

- name: Install what is missing
  ansible.builtin.include_tasks: "{{ 'vm.yml' if packages_host in groups.vm | default([]) else 'apt.yml' }}"
  when:
    - packages_found.missing | length > 0
    - not ansible_check_mode
