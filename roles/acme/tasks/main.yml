---
- name: Keep the ACME certificate current
  smmlab.lab.acme:
    acme: "{{ lookup('smmlab.lab.settings', 'acme') }}"
  when: acme_directory is truthy
  throttle: 1  # VMs share their machine's port
