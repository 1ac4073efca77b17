---
- name: Apply the lab's own roles before deploying
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: deploy
  tasks:
    - name: Start, if the host has any
      ansible.builtin.include_role:
        name: smmlab.lab.own_roles
      vars:
        own_roles_stage: before
      when: own_roles_before | default([]) is truthy or ansible_inventory_sources | smmlab.lab.own_playbook('before') is truthy

- name: Run the lab's before-deploy.yml
  ansible.builtin.import_playbook: "{{ ansible_inventory_sources | smmlab.lab.own_playbook('before') or 'nothing.yml' }}"
  tags: deploy
  vars:
    lab_become: "{{ lookup('smmlab.lab.needs_become') }}"
  # Under --check, a host may not be up yet. A play may also be for a host outside the lab.
  when: own_roles_started.ready | default(true)

- name: Record the lab's own roles
  ansible.builtin.import_playbook: record_own_roles.yml
