---
- name: Cycle the power of a host that is on and silent
  smmlab.lab.revive:
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
