---
- name: Look at the laptop
  smmlab.lab.laptop_facts:
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
    kernel_argument: "{{ laptop_kernel_argument }}"
    only_if_ready: "{{ laptop_only_if_ready }}"
  register: laptop_found

- name: Check its system
  smmlab.lab.check_system:
    server_modes: "{{ server_modes | default([]) }}"
  register: laptop_system
  when: laptop_found.is_ready

- name: Set it up
  ansible.builtin.include_tasks: set_up.yml
  when: laptop_system.has_systemd | default(false)
