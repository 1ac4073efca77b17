---
# The lab reboots a host for some experiments, so the running kernel alone is not enough.
- name: Set the parameters at each boot
  ansible.builtin.copy:
    dest: /etc/sysctl.d/90-lab.conf
    content: |
      {% for name, value in sysctl_settings.items() %}
      {{ name }} = {{ value }}
      {% endfor %}
    owner: root
    group: root
    mode: "0644"

- name: Read the running kernel's values
  ansible.builtin.command:
    argv: [cat, "/proc/sys/{{ item.key | replace('.', '/') }}"]
  loop: "{{ sysctl_settings | dict2items }}"
  register: sysctl_running
  check_mode: false
  # --check skips the next task, so this one says what that would change.
  changed_when: ansible_check_mode and sysctl_running.stdout.split() != (item.value | string).split()

- name: Set those that differ
  ansible.builtin.command:
    argv: [tee, "{{ item.cmd | last }}"]
    stdin: "{{ item.item.value }}"
  loop: "{{ sysctl_running.results }}"
  loop_control:
    label: "{{ item.item.key }}"
  when: item.stdout.split() != (item.item.value | string).split()
  changed_when: true
