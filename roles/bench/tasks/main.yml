---
- name: Plan the runs
  smmlab.lab.start_runs:
  register: bench_planned
  run_once: true

- name: Take the samples
  smmlab.lab.measure:
    runs: "{{ bench_planned.runs }}"
