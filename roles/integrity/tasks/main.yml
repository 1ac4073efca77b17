---
- name: Make the verdicts' folder
  smmlab.lab.start_inspection:
    kind: integrity
  register: integrity_started
  run_once: true

- name: Check a fresh verdict
  smmlab.lab.integrity:
    run: "{{ integrity_started.run }}"
    monitor: "{{ lookup('smmlab.lab.settings', 'integrity') }}"
