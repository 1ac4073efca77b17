---
- name: Make the audit's folder
  smmlab.lab.start_inspection:
    kind: audit
  register: audit_started
  run_once: true

- name: Read the locks, and search for each key
  smmlab.lab.audit:
    run: "{{ audit_started.run }}"
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    lenient: "{{ run_by_up | default(false) }}"
    sleep_password_file: "{{ sleep_password_file | default('') }}"
