---
- name: Make the attestation's folder
  smmlab.lab.start_inspection:
    kind: attest
  register: attest_started
  run_once: true

- name: Check a fresh quote
  smmlab.lab.attest:
    run: "{{ attest_started.run }}"
    just_deployed: "{{ server_just_deployed | default(false) }}"
