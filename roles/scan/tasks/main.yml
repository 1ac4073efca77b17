---
- name: Get testssl.sh
  smmlab_start_scan:
  register: scan_started
  run_once: true

- name: Grade the servers and try real clients
  smmlab_scan:
    run: "{{ scan_started.run }}"
