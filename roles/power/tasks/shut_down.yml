---
- name: Shut down
  smmlab.lab.power_off:
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
