---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml
  vars:
    lease_hosts: x200:t60

- name: Prepare the laptops that are up
  hosts: x200:t60
  tasks:
    - name: Prepare each one, unless it is off or on hold
      ansible.builtin.import_role:
        name: laptop
        tasks_from: if_ready
