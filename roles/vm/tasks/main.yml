---
- name: Prepare the machine that runs the VM
  ansible.builtin.include_role:
    name: smmlab.lab.vm_host
  when: vm_host != "localhost"

- name: Make the VM's chip, disk and SSH keys
  smmlab.lab.vm:
    vm: "{{ lookup('smmlab.lab.settings', 'vm') }}"
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
