---
- name: Plan the runs
  smmlab.lab.plan_runs:
    bench_experiments: "{{ bench_experiments }}"
    bench_quick: "{{ bench_quick }}"
    bench_repetitions: "{{ bench_repetitions }}"
    bench_like: "{{ bench_like }}"
    bench_resume: "{{ bench_resume }}"
    may_count: "{{ run_by_up | default(false) }}"
    plans: "{{ bench_plans | default('') }}"
  register: bench_found
  run_once: true

# For every host, before any chip is touched.
- name: Build the variants
  smmlab.lab.build_variants:
    plans: "{{ bench_found.plans }}"
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
    flash: "{{ lookup('smmlab.lab.settings', 'flash') }}"
    night: "{{ bench_night | default('') }}"
  when: bench_found.has_variants

- name: Start the runs
  smmlab.lab.start_runs:
    plans: "{{ bench_found.plans }}"
    night: "{{ bench_night | default('') }}"
  register: bench_planned
  run_once: true

- name: Take the samples
  smmlab.lab.measure:
    runs: "{{ bench_planned.runs }}"
    bench_load_host: "{{ bench_load_host }}"
    resuming: "{{ bench_resume is truthy }}"
    firmware: "{{ lookup('smmlab.lab.settings', 'firmware') }}"
    power: "{{ lookup('smmlab.lab.settings', 'power') }}"
    flash: "{{ lookup('smmlab.lab.settings', 'flash') }}"
    audit_variants: "{{ audit_in_up | default(true) }}"
    server: "{{ lookup('smmlab.lab.settings', 'server') }}"
    vm: "{{ lookup('smmlab.lab.settings', 'vm') }}"
