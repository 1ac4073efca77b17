---
- name: Cycle the power of a host that is on and silent
  smmlab.lab.power:
    state: revived
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
