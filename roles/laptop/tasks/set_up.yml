---
- name: Refuse a laptop whose kernel cannot be given an argument
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }} has no GRUB (update-grub and {{ laptop_grub_menu }}).
      {{ laptop_advice }}, reboot it, and run this again
  when:
    - not laptop_found.has_grub
    - not laptop_found.argument_in_effect

- name: Install Python, for Ansible's modules
  ansible.builtin.include_role:
    name: smmlab.lab.packages
  vars:
    packages_names: [python3]
  when: not laptop_found.has_python

# First, as the rest can take minutes, and the lid may be closed meanwhile.
- name: Keep the laptop awake
  ansible.builtin.import_tasks: stay_awake.yml

- name: Install flashrom and what the servers need
  ansible.builtin.include_role:
    name: smmlab.lab.packages
  vars:
    packages_names: "{{ laptop_packages + 'host' | smmlab.lab.package_list }}"

- name: Put the kernel argument in GRUB's menu
  ansible.builtin.import_tasks: grub.yml
  when: laptop_found.has_grub

- name: Put the kernel argument into effect
  ansible.builtin.include_tasks: reboot.yml
  when: not laptop_found.argument_in_effect

- name: Let the power driver turn the laptop on again
  smmlab.lab.arm_power:
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
