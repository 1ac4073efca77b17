---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Check the servers
  hosts: lab
  gather_facts: false
  tasks:
    - name: Refuse a host that is behind its sources
      ansible.builtin.import_role:
        name: smmlab.lab.server
        tasks_from: check

    - name: Renew what a reboot has outdated
      ansible.builtin.import_role:
        name: smmlab.lab.server
        tasks_from: serve
      when: bench_resume | default([]) is falsy  # resuming does so itself, after booting the host

- name: Measure
  hosts: lab
  gather_facts: false
  tasks:
    - name: Measure and report
      vars:
        lab_always_goes_on: true # Ansible runs no `always` for a host that is unreachable, so it fails instead
      block:
        - name: Take each host's samples
          ansible.builtin.import_role:
            name: smmlab.lab.bench
      always:
        - name: Report, on failures too
          ansible.builtin.import_role:
            name: smmlab.lab.report
