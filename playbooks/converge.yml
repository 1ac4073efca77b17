---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Prepare the controller
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - smmlab.lab.controller

# Each play names every host, as Ansible ends the playbook once all of a play's hosts have failed.
# The laptops come first: one may run VMs, and both flashing and preparing it can reboot it.
- name: Prepare the laptops that are up
  ansible.builtin.import_playbook: prepare.yml

- name: Bring the laptops up
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    flash_bring_up: true
  tasks:
    - name: Leave out the hosts that are not laptops
      ansible.builtin.meta: end_host
      when: not (group_names | smmlab.lab.kind).is_laptop
      tags: always

    - name: Build the firmware
      ansible.builtin.import_role:
        name: smmlab.lab.firmware
        tasks_from: build
      tags: firmware

    - name: Flash and boot
      ansible.builtin.import_role:
        name: smmlab.lab.flash
      tags: flash

    - name: Boot, if flashing was left out
      ansible.builtin.import_role:
        name: smmlab.lab.power
        tasks_from: turn_on
      when: flash_done is undefined
      tags: deploy

    - name: Prepare the system
      ansible.builtin.import_role:
        name: smmlab.lab.laptop
      tags: deploy

- name: Bring the VMs up
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    flash_bring_up: true
  tasks:
    - name: Leave out the hosts that are not VMs
      ansible.builtin.meta: end_host
      when: not (group_names | smmlab.lab.kind).is_vm
      tags: always

    - name: Make the VM
      ansible.builtin.import_role:
        name: smmlab.lab.vm
      tags: flash

    - name: Build the firmware
      ansible.builtin.import_role:
        name: smmlab.lab.firmware
        tasks_from: build
      tags: firmware

    - name: Flash and boot
      ansible.builtin.import_role:
        name: smmlab.lab.flash
      tags: flash

    - name: Boot, if flashing was left out
      ansible.builtin.import_role:
        name: smmlab.lab.power
        tasks_from: turn_on
      when: flash_done is undefined
      tags: deploy

# First, or it could undo what a role of the lab's own has set.
- name: Tidy the hosts
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: deploy
  tasks:
    - name: Tidy
      ansible.builtin.import_role:
        name: smmlab.lab.power
        tasks_from: tidy

- name: Apply the lab's own roles before deploying
  ansible.builtin.import_playbook: before_deploy.yml

- name: Deploy the servers
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: deploy
  tasks:
    - name: Deploy
      ansible.builtin.import_role:
        name: smmlab.lab.server

    - name: Get the ACME certificate
      ansible.builtin.include_role:
        name: smmlab.lab.acme
      when: acme_directory | default('') is truthy

- name: Apply the lab's own roles after deploying
  ansible.builtin.import_playbook: after_deploy.yml

# Nothing else looks at the servers between those roles and the measurements of `up` or a night.
- name: Check the servers again
  hosts: lab
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: deploy
  tasks:
    - name: Refuse servers that the lab's own roles have altered, and start those that they stopped
      smmlab.lab.serve:
      when: own_roles_started is defined
