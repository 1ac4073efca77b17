---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Prepare the laptops
  hosts: x200:t60
  roles:
    - laptop

- name: Deploy the servers
  hosts: x200:t60:vm
  roles:
    - server
