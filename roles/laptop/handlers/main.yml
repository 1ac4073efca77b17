---
- name: Make logind read its settings
  ansible.builtin.command: "{{ laptop_reload_logind }}"
  become: "{{ lab_become }}"
  register: laptop_logind_told
  changed_when: laptop_logind_told.rc == 0
  failed_when: false # only where logind is not running, and then there is nothing to tell
  when: not ansible_check_mode

- name: Update GRUB's menu
  ansible.builtin.command: update-grub
  environment:
    PATH: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin # `su` keeps the user's
  become: "{{ lab_become }}"
  changed_when: true
  when: not ansible_check_mode
