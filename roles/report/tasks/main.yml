---
- name: Build the report
  smmlab_report:
  run_once: true
  when: not report_later
