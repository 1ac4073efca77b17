---
- name: Undo what an interrupted run has left
  smmlab.lab.tidy:
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
