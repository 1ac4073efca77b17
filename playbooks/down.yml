---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml
  vars:
    lease_hosts: vm

- name: Stop the VMs
  # The controller stands for the VMs that have left the inventory. --limit leaves it out.
  hosts: vm:localhost
  gather_facts: false
  tasks:
    - name: Shut each one down
      ansible.builtin.import_role:
        name: smmlab.lab.power
        tasks_from: shut_down
