---
# `raw`, as a small Debian has no Python until python3-apt brings it.
- name: Update the package lists
  ansible.builtin.raw: "{{ packages_apt_get }} update"
  vars:
    ansible_ssh_use_tty: false # a terminal would mix apt's errors into its output
  delegate_to: "{{ packages_host }}"
  become: "{{ lab_become }}"
  register: packages_updated
  changed_when: false
  # apt-get waits for dpkg's lock, but not for that of its lists.
  until: "'Could not get lock' not in packages_updated.stderr | default('')"
  retries: "{{ packages_lock_seconds // 5 }}"
  delay: 5

- name: Refuse to upgrade anything during a night
  smmlab.lab.refuse_upgrades:
    names: "{{ packages_found.missing + packages_found.prerequisites }}"
    host: "{{ packages_host }}"

- name: Install as root
  delegate_to: "{{ packages_host }}"
  become: "{{ lab_become }}"
  block:
    # The module would do this itself, but would let apt remove packages for it.
    - name: Install what Ansible's apt module needs
      ansible.builtin.raw: >-
        setsid --fork --wait {{ packages_apt_get }} install --yes --no-install-recommends --no-remove
        {{ packages_found.prerequisites | join(' ') }}
      vars:
        ansible_ssh_use_tty: false
      when: packages_found.prerequisites | length > 0
      changed_when: true

    # A machine that already has nginx keeps it as it is.
    - name: Mask a new nginx, whose package would start it on port 80
      ansible.builtin.file:
        path: /etc/systemd/system/nginx.service
        src: /dev/null
        state: link
        follow: false
      when: "'nginx' in packages_found.missing"

    - name: Install the packages
      ansible.builtin.apt:
        name: "{{ packages_found.missing }}"
        state: present
        install_recommends: false
        fail_on_autoremove: true
        lock_timeout: "{{ packages_lock_seconds }}"
