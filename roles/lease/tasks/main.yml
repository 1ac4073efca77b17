---
- name: Lease the hosts
  smmlab_lease:
  register: lease_taken
  run_once: true
  when: not ansible_check_mode

- name: Leave out those that are busy
  smmlab_refuse_busy:
  when: inventory_hostname in lease_taken.busy | default([])
