---
- name: Set the passwords, or suspend
  smmlab.lab.sleep:
    sleep_guard: "{{ sleep_guard | default(false) }}"
    sleep_enrol: "{{ sleep_enrol }}"
    sleep_password_file: "{{ sleep_password_file }}"
    sleep_deletion_password_file: "{{ sleep_deletion_password_file }}"
    sleep_guesses: "{{ sleep_guesses }}"
