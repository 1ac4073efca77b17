---
- name: Record that the lab's own roles and playbook have finished
  smmlab.lab.finish_own_roles:
    names: "{{ own_roles_started.names }}"
