---
- name: Install what building the image needs
  ansible.builtin.import_role:
    name: smmlab.lab.controller
    tasks_from: packages

- name: Build the system, and write in the host's name and keys
  smmlab.lab.image:
    network:
      image_address: "{{ image_address }}"
      image_gateway: "{{ image_gateway }}"
      image_dns: "{{ image_dns }}"
