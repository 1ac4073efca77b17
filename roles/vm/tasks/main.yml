---
- name: Make the VM's chip, disk and SSH keys
  smmlab.lab.vm:
    vm: "{{ lookup('smmlab.lab.settings', 'vm') }}"
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
