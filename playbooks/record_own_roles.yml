---
- name: Record the lab's own roles
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: deploy
  tasks:
    - name: Finish, if the host has any
      ansible.builtin.include_role:
        name: smmlab.lab.own_roles
        tasks_from: finish
      when: own_roles_started is defined
