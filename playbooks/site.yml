---
- name: Build, flash, boot and deploy
  ansible.builtin.import_playbook: converge.yml

# Each step is in the `always` of the one before, so a host that fails one still takes the rest.
# The audit comes last: it then sees whatever the handshakes have left in memory, and it restarts
# a server that is down, which the others should report.
- name: Measure and inspect
  hosts: lab
  gather_facts: false
  vars:
    run_by_up: true
    bench_quick: true
    scan_depth: quick
    server_just_deployed: true
  tasks:
    - name: Measure, then the rest
      vars:
        lab_always_goes_on: true # Ansible runs no `always` for a host that is unreachable, so it fails instead
      block:
        - name: Measure briefly
          ansible.builtin.import_role:
            name: smmlab.lab.bench
      always:
        - name: Scan, then the rest
          block:
            - name: Scan briefly
              ansible.builtin.import_role:
                name: smmlab.lab.scan
              vars:
                scan_run: "{{ bench_planned.runs | default([]) | first | default('') }}"
          always:
            - name: Attest, then the rest
              block:
                - name: Attest
                  ansible.builtin.import_role:
                    name: smmlab.lab.attest
              always:
                - name: Audit, then report
                  block:
                    - name: Audit
                      ansible.builtin.include_role:
                        name: smmlab.lab.audit
                      when: audit_in_up | default(true) | bool
                  always:
                    - name: Report
                      ansible.builtin.import_role:
                        name: smmlab.lab.report
