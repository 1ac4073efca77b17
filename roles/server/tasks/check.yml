---
- name: Render
  ansible.builtin.import_tasks: render.yml

# A night has just deployed. A resumed run checks each host itself, once that is booted.
- name: Check that the host runs what the sources give
  smmlab.lab.check_sources:
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    server: "{{ lookup('smmlab.lab.settings', 'server') }}"
    vm: "{{ lookup('smmlab.lab.settings', 'vm') }}"
  when:
    - not server_just_deployed | default(false)
    - bench_resume | default([]) is falsy
