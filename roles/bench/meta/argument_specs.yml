--- # `python -m smmlab.ansible.role_files` writes this from BenchSettings.
argument_specs:
  main:
    short_description: Run experiments and store their samples under results/
    options:
      bench_experiments:
        type: list
        elements: str
        default:
          - handshake
        description: Shipped names, names in the lab's experiments/, or files.
      bench_quick:
        type: bool
        default: false
        description: Run each experiment's short form.
      bench_repetitions:
        type: int
        default: 0
        description: Samples of each cell. 0 leaves that to the experiment.
      bench_like:
        type: str
        default: ""
        description: An earlier run, whose plan and seed replace those experiments.
      bench_resume:
        type: list
        elements: str
        default: []
        description: Runs to finish, in place of starting any.
      bench_load_host:
        type: str
        description: Where the load generator runs. The default depends on the host.
