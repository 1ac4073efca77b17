---
- name: Lease
  hosts: "{{ lease_hosts | default('x200:t60:vm') }}"
  roles:
    - lease
