---
# Nothing is prepared for a write that the flash step will refuse. The controller has its own role.
- name: Prepare the machines that hold the programmers
  when:
    - flash_yes | bool or flash_unattended | bool
    - firmware_source != "stock"
  vars:
    flash_host_tool: "{{ flash_tool }}"
  block:
    - name: Prepare the flash host
      ansible.builtin.include_role:
        name: smmlab.lab.flash_host
      vars:
        flash_host_name: "{{ flash_host }}"
        flash_host_programmer: "{{ flash_programmer }}"
      when:
        - flash_host != "localhost"
        - not flash_by_rescue | bool

    # Now, since it is needed only when a write has already gone wrong.
    - name: Prepare the rescue host
      ansible.builtin.include_role:
        name: smmlab.lab.flash_host
      vars:
        flash_host_name: "{{ flash_rescue_host }}"
        flash_host_programmer: "{{ flash_rescue_programmer }}"
      when:
        - flash_rescue_host != "localhost"
        - flash_rescue_programmer is truthy
