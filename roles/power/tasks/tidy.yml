---
- name: Undo what an interrupted run has left
  smmlab.lab.tidy:
