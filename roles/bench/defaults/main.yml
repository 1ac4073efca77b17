--- # `python -m smmlab.ansible.role_files` writes this from BenchSettings.
bench_experiments:
  - handshake
bench_quick: false
bench_like: ""
bench_resume: []
bench_load_host: "{{ vm_host | default('localhost') if (group_names | smmlab.lab.kind).is_vm else inventory_hostname }}"
