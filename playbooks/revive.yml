---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Revive the hosts that hung since their last use
  hosts: x200:t60:vm
  tasks:
    - name: Revive
      ansible.builtin.import_role:
        name: power
        tasks_from: revive
