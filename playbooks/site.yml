---
- name: Build, flash, boot and deploy
  ansible.builtin.import_playbook: converge.yml

# Each step is in the `always` of the one before, so a host that fails one still takes the rest.
# The audit comes last: it then sees whatever the handshakes have left in memory, and it restarts
# a server that is down, which the others should report.
- name: Measure and inspect
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    run_by_up: true
    bench_quick: true
    scan_depth: quick
    # Once tags choose the stages, a host may not have been brought up to date.
    server_just_deployed: "{{ 'all' in ansible_run_tags and ansible_skip_tags is falsy }}"
  tasks:
    - name: Check the servers before measuring
      ansible.builtin.import_role:
        name: smmlab.lab.server
        tasks_from: ready_to_measure
      when: not server_just_deployed
      tags: measure

    - name: Measure, then the rest
      vars:
        lab_always_goes_on: true # Ansible runs no `always` for a host that is unreachable, so it fails instead
      block:
        - name: Measure briefly
          ansible.builtin.import_role:
            name: smmlab.lab.bench
          tags: measure
      always:
        - name: Scan, then the rest
          block:
            - name: Check the servers before scanning
              ansible.builtin.import_role:
                name: smmlab.lab.server
                tasks_from: ready_to_inspect
              when: not server_just_deployed
              tags: scan
            - name: Scan briefly
              ansible.builtin.import_role:
                name: smmlab.lab.scan
              vars:
                scan_run: "{{ bench_planned.runs.0 | default('') }}"
              tags: scan
          always:
            - name: Attest, then the rest
              block:
                - name: Attest
                  ansible.builtin.import_role:
                    name: smmlab.lab.attest
                  tags: audit
              always:
                - name: Audit, then report
                  block:
                    - name: Audit, unless the host is spared
                      when: audit_in_up | default(true) | bool
                      tags: audit
                      block:
                        - name: Check the servers before auditing
                          ansible.builtin.import_role:
                            name: smmlab.lab.server
                            tasks_from: ready_to_inspect
                          when: not server_just_deployed
                        # Not imported, as a spared host would decide the task that runs once.
                        - name: Audit
                          ansible.builtin.include_role:
                            name: smmlab.lab.audit
                  always:
                    - name: Report
                      ansible.builtin.import_role:
                        name: smmlab.lab.report
                      tags: report
