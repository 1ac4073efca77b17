---
- name: Make the VM's chip, disk and SSH keys
  smmlab.lab.vm:
