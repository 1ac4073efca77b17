---
- name: Look at the host
  smmlab.lab.status:
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
    server: "{{ lookup('smmlab.lab.settings', 'server') }}"
    vm: "{{ lookup('smmlab.lab.settings', 'vm') }}"
