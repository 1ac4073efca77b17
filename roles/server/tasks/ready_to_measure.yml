---
- name: Refuse a host that is behind its sources
  ansible.builtin.import_tasks: check.yml

- name: Renew what a reboot has outdated
  ansible.builtin.import_tasks: serve.yml
  when: bench_resume | default([]) is falsy  # resuming does so itself, after booting the host
