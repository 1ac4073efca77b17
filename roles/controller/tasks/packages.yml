---
- name: Install the packages that the controller lacks
  ansible.builtin.import_role:
    name: smmlab.lab.packages
  vars:
    packages_names: "{{ controller_packages + controller_scan_packages + controller_scan_clients }}"
    packages_host: localhost
  run_once: true
