---
- name: Install the packages through the controller, as a VM has no network
  smmlab.lab.install_in_vm:
    names: "{{ packages_found.missing }}"
