---
- name: Shut down
  smmlab.lab.power:
    state: stopped
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
