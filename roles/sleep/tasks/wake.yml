---
- name: Wake, and unlock the key
  smmlab.lab.wake:
    sleep_guard: "{{ sleep_guard | default(false) }}"
    sleep_password_file: "{{ sleep_password_file }}"
