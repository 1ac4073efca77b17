---
- name: Tidy
  ansible.builtin.import_role:
    name: smmlab.lab.power
    tasks_from: tidy

- name: Refuse a host that is behind its sources
  ansible.builtin.import_tasks: check.yml
