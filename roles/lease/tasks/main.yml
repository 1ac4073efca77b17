---
- name: Lease the hosts
  smmlab.lab.lease:
    lease_seconds: "{{ lease_seconds }}"
    lease_wait: "{{ lease_wait }}"
  register: lease_taken
  run_once: true
  when: not ansible_check_mode

- name: Leave out those that are busy
  smmlab.lab.refuse_busy:
  when: inventory_hostname in lease_taken.busy | default([])
