---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Prepare the controller
  hosts: lab
  gather_facts: false
  roles:
    - smmlab.lab.controller

# Each play names every host, as Ansible ends the playbook once all of a play's hosts have failed.
# The laptops come first: one may run VMs, and both flashing and preparing it can reboot it.
- name: Prepare the laptops that are up
  ansible.builtin.import_playbook: prepare.yml

- name: Bring the laptops up
  hosts: lab
  gather_facts: false
  vars:
    flash_bring_up: true
  tasks:
    - name: For each laptop
      when: (group_names | smmlab.lab.kind).is_laptop
      block:
        - name: Build the firmware
          ansible.builtin.include_role:
            name: smmlab.lab.firmware
            tasks_from: build

        - name: Flash and boot
          ansible.builtin.include_role:
            name: smmlab.lab.flash

        - name: Prepare the system
          ansible.builtin.include_role:
            name: smmlab.lab.laptop

- name: Bring the VMs up
  hosts: lab
  gather_facts: false
  vars:
    flash_bring_up: true
  tasks:
    - name: For each VM
      when: (group_names | smmlab.lab.kind).is_vm
      block:
        - name: Make the VM
          ansible.builtin.include_role:
            name: smmlab.lab.vm
            public: true

        - name: Build the firmware
          ansible.builtin.include_role:
            name: smmlab.lab.firmware
            tasks_from: build

        - name: Flash and boot
          ansible.builtin.include_role:
            name: smmlab.lab.flash

- name: Deploy the servers
  hosts: lab
  gather_facts: false
  tasks:
    - name: Tidy
      ansible.builtin.import_role:
        name: smmlab.lab.power
        tasks_from: tidy

    - name: Deploy
      ansible.builtin.import_role:
        name: smmlab.lab.server
