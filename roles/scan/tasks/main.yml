---
- name: Get testssl.sh, and choose the scans' folder
  smmlab.lab.start_inspection:
    kind: scan
    run: "{{ scan_run }}"
  register: scan_started
  run_once: true

- name: Grade the servers and try real clients
  smmlab.lab.scan:
    run: "{{ scan_started.run }}"
    scan_depth: "{{ scan_depth }}"
