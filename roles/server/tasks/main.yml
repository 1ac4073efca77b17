---
- name: Render
  ansible.builtin.import_tasks: render.yml

- name: Choose the modes, and build their programs
  smmlab.lab.plan_servers:
    server: "{{ lookup('smmlab.lab.settings', 'server') }}"
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    folders: "{{ server_folders }}"
  register: server_plan

- name: Deploy, unless --check has found the host off
  when: server_plan.record is defined
  block:
    - name: Install nginx, h2load and the libraries
      ansible.builtin.import_role:
        name: smmlab.lab.packages
      vars:
        packages_names: "{{ server_plan.packages }}"

    - name: Compare the host's files, users and units with that plan
      smmlab.lab.probe:
        files: "{{ server_plan.files }}"
        templated: "{{ server_templates | list }}"
        users: "{{ server_plan.users }}"
        enabled_units: "{{ server_plan.enabled_units }}"
        disabled_units: "{{ server_plan.disabled_units }}"
      register: server_found

    - name: Install what differs
      ansible.builtin.import_tasks: install.yml
      become: "{{ lab_become }}"

- name: Run the handlers before any server starts
  ansible.builtin.meta: flush_handlers

- name: Record the deployment, certify each key and start its server
  smmlab.lab.serve:
    record: "{{ server_plan.record }}"
  when: server_plan.record is defined
