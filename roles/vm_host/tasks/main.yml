---
- name: Check that the VM's machine runs Debian and forwards connections
  smmlab.lab.check_vm_host:
    host: "{{ vm_host_name }}"
  register: vm_host_checked

- name: Leave out a VM whose machine --check has found off
  ansible.builtin.meta: end_host
  when: vm_host_checked.is_off is defined

- name: Install QEMU, and what flashes and loads a VM
  ansible.builtin.include_role:
    name: smmlab.lab.packages
  vars:
    packages_names: "{{ vm_host_packages }}"
    packages_host: "{{ vm_host_name }}"
  when: not vm_host_checked.is_controller
