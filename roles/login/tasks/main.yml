---
# A fact, as it then outranks an inventory's `ansible_connection=ssh`, and lasts for later plays.
# It would outrank a later play's `connection: local` too, so it is set only where it is needed.
- name: Connect as the lab does
  vars:
    login_kind: "{{ group_names | smmlab.lab.kind }}"
    login_is_plain: "{{ ansible_connection in ['ssh', 'ansible.builtin.ssh'] }}"
  ansible.builtin.set_fact:
    ansible_connection: "{{ 'smmlab.lab.ssh' if login_is_plain else omit }}"
    ansible_python_interpreter: "{{ '/usr/bin/python3' if login_kind.is_vm else omit }}"
  when:
    - login_kind.may_switch_power
    - login_is_plain or (login_kind.is_vm and ansible_connection == 'smmlab.lab.ssh')
  tags: [always]
