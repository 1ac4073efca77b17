---
- name: Plan the runs
  smmlab.lab.start_runs:
    bench_experiments: "{{ bench_experiments }}"
    bench_quick: "{{ bench_quick }}"
    bench_repetitions: "{{ bench_repetitions }}"
    bench_like: "{{ bench_like }}"
    bench_resume: "{{ bench_resume }}"
    night: "{{ bench_night | default('') }}"
    may_count: "{{ run_by_up | default(false) }}"
  register: bench_planned
  run_once: true

- name: Take the samples
  smmlab.lab.measure:
    runs: "{{ bench_planned.runs }}"
    bench_load_host: "{{ bench_load_host }}"
    resuming: "{{ bench_resume is truthy }}"
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
    server: "{{ lookup('smmlab.lab.settings', 'server') }}"
    vm: "{{ lookup('smmlab.lab.settings', 'vm') }}"
