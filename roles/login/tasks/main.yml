---
# A fact, as it then outranks an inventory's `ansible_connection=ssh`, and lasts for later plays.
- name: Connect as the lab does
  ansible.builtin.set_fact:
    ansible_connection: smmlab.lab.ssh
    ansible_python_interpreter: "{{ '/usr/bin/python3' if (group_names | smmlab.lab.kind).is_vm else omit }}"
  when:
    - (group_names | smmlab.lab.kind).may_switch_power
    - ansible_connection in ['ssh', 'ansible.builtin.ssh', 'smmlab.lab.ssh']
  tags: [always]
