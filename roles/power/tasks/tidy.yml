---
- name: Undo what an interrupted run has left
  smmlab_tidy:
