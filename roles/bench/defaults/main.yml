--- # `python -m smmlab.ansible.role_files` writes this from BenchSettings.
bench_experiments:
  - handshake
bench_quick: false
bench_like: ""
bench_resume: []
bench_load_host: "{{ vm_host | default('localhost') if 'vm' in group_names else inventory_hostname }}"
