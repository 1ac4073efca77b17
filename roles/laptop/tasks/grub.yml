---
- name: Compare GRUB's settings
  smmlab.lab.probe:
    files: ["{{ laptop_grub_drop_in }}"]
    templated: []
    users: []
    enabled_units: []
    disabled_units: []
  register: laptop_grub_drift

- name: Add the kernel argument to GRUB's settings
  ansible.builtin.copy:
    src: "{{ laptop_grub_drop_in.src }}"
    dest: "{{ laptop_grub_drop_in.path | dirname }}/"
    owner: root
    group: root
    mode: "0644"
    directory_mode: "0755"
  become: "{{ lab_become }}"
  when:
    - laptop_grub_drift.absent + laptop_grub_drift.wrong_content + laptop_grub_drift.wrong_permissions != []
    - laptop_found.has_python or not ansible_check_mode
  notify: Update GRUB's menu

# By the real state, so that an interrupted run is finished.
- name: Notice a menu or a kernel that lacks the argument
  ansible.builtin.debug:
    msg: GRUB's menu needs updating, for {{ laptop_kernel_argument }}
  changed_when: true
  when: not (laptop_found.argument_in_menu and laptop_found.argument_in_effect)
  notify: Update GRUB's menu

- name: Update the menu now
  ansible.builtin.meta: flush_handlers
