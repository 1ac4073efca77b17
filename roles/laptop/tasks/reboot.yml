---
- name: Look at the new menu
  smmlab.lab.laptop_facts:
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
    kernel_argument: "{{ laptop_kernel_argument }}"
  register: laptop_updated
  when: not ansible_check_mode

- name: Refuse a reboot that would not help
  ansible.builtin.fail:
    msg: >-
      update-grub on {{ inventory_hostname }} left {{ laptop_kernel_argument }} out of {{ laptop_grub_menu }}.
      A file after {{ laptop_grub_drop_in.path }} probably sets GRUB_CMDLINE_LINUX anew: add it there
  when:
    - not ansible_check_mode
    - not laptop_updated.argument_in_menu

- name: Reboot
  smmlab.lab.reboot:
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
  register: laptop_rebooted

- name: Refuse a laptop that boots from another menu
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }} rebooted without {{ laptop_kernel_argument }}, so it does not boot from
      {{ laptop_grub_menu }}. {{ laptop_advice }}
  when:
    - not ansible_check_mode
    - laptop_kernel_argument not in laptop_rebooted.kernel_arguments
