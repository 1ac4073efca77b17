---
- name: Find the lab's hosts
  ansible.builtin.import_playbook: groups.yml

# Flashing from inside needs what this sets up.
- name: Prepare the laptops that are up
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: deploy
  tasks:
    - name: Prepare each one, unless it is off or on hold
      when: (group_names | smmlab.lab.kind).is_laptop
      ansible.builtin.include_role:
        name: smmlab.lab.laptop
      vars:
        laptop_only_if_ready: true
