---
- name: Render
  ansible.builtin.import_tasks: render.yml

- name: Build and install the server
  smmlab.lab.install_server:

- name: Serve
  ansible.builtin.import_tasks: serve.yml
