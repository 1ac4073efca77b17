---
- name: Lease the hosts
  smmlab.lab.lease:
  register: lease_taken
  run_once: true
  when: not ansible_check_mode

- name: Leave out those that are busy
  smmlab.lab.refuse_busy:
  when: inventory_hostname in lease_taken.busy | default([])
