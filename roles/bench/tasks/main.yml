---
- name: Plan the runs
  smmlab_start_runs:
  register: bench_planned
  run_once: true

- name: Take the samples
  smmlab_measure:
    runs: "{{ bench_planned.runs }}"
