--- # `python -m smmlab.ansible.role_files` writes this from BenchSettings.
# Shipped names, names in the lab's experiments/, or files.
bench_experiments:
  - handshake

# Run each experiment's short form.
bench_quick: false

# Samples of each cell. 0 leaves that to the experiment.
bench_repetitions: 0

# An earlier run, whose plan and seed replace those experiments.
bench_like: ""

# Runs to finish, in place of starting any.
bench_resume: []

# Where the load generator runs.
bench_load_host: "{{ vm_host | default('localhost') if (group_names | smmlab.lab.kind).is_vm else inventory_hostname }}"
