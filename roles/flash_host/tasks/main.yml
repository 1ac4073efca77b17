---
- name: Look at the flash host
  smmlab.lab.flash_host_facts:
    host: "{{ flash_host_name }}"
    programmer: "{{ flash_host_programmer }}"
    tool: "{{ flash_host_tool }}"
  register: flash_host_found

- name: Install flashrom
  ansible.builtin.include_role:
    name: smmlab.lab.packages
  vars:
    packages_names: [flashrom]
    packages_host: "{{ flash_host_name }}"
  when: flash_host_found.lacks_flashrom

- name: Turn a Raspberry Pi's SPI on
  when: flash_host_found.can_turn_spi_on
  delegate_to: "{{ flash_host_name }}"
  become: "{{ lab_become }}"
  throttle: 1 # laptops may share the Pi
  block:
    - name: Say that SPI would be turned on
      ansible.builtin.debug:
        msg: would turn SPI on, on {{ flash_host_name }}
      changed_when: true
      when: ansible_check_mode

    - name: Turn SPI on
      ansible.builtin.command: raspi-config nonint do_spi 0
      changed_when: true
      when: not ansible_check_mode

    - name: Wait for the SPI device
      ansible.builtin.command: udevadm settle
      changed_when: false
      failed_when: false # the flash step looks for the device
      when: not ansible_check_mode
