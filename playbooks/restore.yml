---
- name: Lease the hosts
  ansible.builtin.import_playbook: lease.yml

- name: Restore
  hosts: x200:t60:vm
  tasks:
    - name: Prepare the controller
      ansible.builtin.import_role:
        name: controller
        tasks_from: packages

    - name: Write
      ansible.builtin.import_role:
        name: flash
        tasks_from: restore
