---
- name: Turn the host on, unless it is
  smmlab.lab.power:
    state: started
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
