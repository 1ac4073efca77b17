---
- name: Find the lab's own roles and playbook
  smmlab.lab.start_own_roles:
    stage: "{{ own_roles_stage }}"
    roles: "{{ own_roles_before if own_roles_stage == 'before' else own_roles_after }}"
  register: own_roles_started

# A block, as `apply` would be rendered once for all hosts.
- name: As root
  become: "{{ lab_become }}"
  vars:
    # An included role does not see the variables of this one's dependencies.
    lab_become: "{{ lookup('smmlab.lab.needs_become') }}"
  block:
    - name: Apply each role
      ansible.builtin.include_role:
        name: "{{ own_roles_sequence | last }}"
      loop: "{{ own_roles_started.sequences }}"
      loop_control:
        loop_var: own_roles_sequence
