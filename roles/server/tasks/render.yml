---
- name: Render the units and configuration files
  ansible.builtin.set_fact:
    server_files: "{{ dict(server_templates | zip(query('template', *server_templates.values()))) }}"
