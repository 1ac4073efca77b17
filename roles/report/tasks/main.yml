---
- name: Build the report
  smmlab.lab.report:
  run_once: true
  when: not report_later
