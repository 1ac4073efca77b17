---
- name: Find the lab's hosts
  ansible.builtin.import_playbook: groups.yml

- name: Show the hosts
  # The controller stands for the VMs that have left the inventory. --limit leaves it out.
  hosts: lab:localhost
  gather_facts: false
  tasks:
    - name: Render what each one should have
      ansible.builtin.import_role:
        name: smmlab.lab.server
        tasks_from: render

    - name: Look at each one
      ansible.builtin.import_role:
        name: smmlab.lab.power
        tasks_from: status
