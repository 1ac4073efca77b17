---
- name: Compare the settings for the lid and for sleep
  smmlab.lab.probe:
    files: "{{ laptop_sleep_files }}"
    templated: []
    users: []
    enabled_units: []
    disabled_units: []
  register: laptop_sleep_drift

- name: Ignore the lid, and forbid sleep
  ansible.builtin.copy:
    src: "{{ item.src }}"
    dest: "{{ item.path | dirname }}/"
    owner: root
    group: root
    mode: "0644"
    directory_mode: "0755"
  become: "{{ lab_become }}"
  loop: "{{ laptop_sleep_files }}"
  loop_control:
    label: "{{ item.path }}"
  when:
    - item.path in laptop_sleep_drift.absent + laptop_sleep_drift.wrong_content + laptop_sleep_drift.wrong_permissions
    - laptop_found.has_python or not ansible_check_mode
  register: laptop_sleep_written
  notify: Make logind read its settings

# It counts as no change, since a later file of the user's may be what logind obeys.
- name: Tell a logind that an interrupted run has not told
  ansible.builtin.command: "{{ laptop_reload_logind }}"
  become: "{{ lab_become }}"
  changed_when: false
  when:
    - laptop_found.logind_obeys_lid
    - laptop_sleep_written is not changed
    - not ansible_check_mode

- name: Tell logind now
  ansible.builtin.meta: flush_handlers
