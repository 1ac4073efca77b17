---
# A module takes seconds in an emulated guest. So each task acts only on what the probe has found,
# and the files that a host lacks travel in one archive with the programs.
- name: Unpack the programs, the modes' settings, and any file that is absent
  ansible.builtin.unarchive:
    src: "{{ server_found.archive }}"
    dest: /
    extra_opts: [--touch]
  when: server_found.archive is truthy and not ansible_check_mode

- name: Write the units and configuration files
  ansible.builtin.template:
    src: "{{ server_templates[item] }}"
    dest: "{{ item }}"
    owner: root
    group: root
    mode: "0644"
  loop: "{{ server_found.wrong_content | select('in', server_templates) }}"
  notify: Reload systemd

- name: Set owners and modes
  ansible.builtin.file:
    path: "{{ item.path }}"
    owner: root
    group: root
    mode: "{{ item.mode }}"
  loop: "{{ server_plan.files | selectattr('path', 'in', server_found.wrong_permissions) }}"
  loop_control:
    label: "{{ item.path }}"

- name: Make a user for each mode, and one for the key daemons
  ansible.builtin.command: systemd-sysusers /etc/sysusers.d/smmlab.conf
  changed_when: true
  when: server_found.absent_users is truthy

# The module systemd_service takes one unit at a time, and there are ten.
- name: Start the servers at boot  # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: "{{ ['systemctl', 'enable', '--no-reload'] + server_found.units_to_enable }}"
  changed_when: true
  when: server_found.units_to_enable is truthy

- name: Stop the modes that are not wanted  # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: "{{ ['systemctl', 'disable', '--now'] + server_found.units_to_disable }}"
  changed_when: true
  when: server_found.units_to_disable is truthy
