---
- name: Reload systemd
  become: "{{ lab_become }}"
  ansible.builtin.systemd_service:
    daemon_reload: true
