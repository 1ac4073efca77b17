---
# A fact, as it then outranks an inventory's `ansible_connection=ssh`, and lasts for later plays.
- name: Connect as the lab does
  ansible.builtin.set_fact:
    ansible_connection: smmlab.lab.ssh
  when:
    - (group_names | smmlab.lab.kind).may_switch_power
    - ansible_connection in ['ssh', 'ansible.builtin.ssh']
  tags: [always]
