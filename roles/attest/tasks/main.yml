---
- name: Make the attestation's folder
  smmlab.lab.start_inspection:
    kind: attest
  register: attest_started
  run_once: true

- name: Check a fresh quote
  smmlab.lab.attest:
    run: "{{ attest_started.run }}"
    attest_enrol: "{{ attest_enrol }}"
    server_modes: "{{ server_modes | default([]) }}"
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    just_deployed: "{{ server_just_deployed | default(false) }}"
