# yaml-language-server: $schema=schema.json
# Experiments 3 and 4 of Sutherland, Coull and Ferguson. Nothing is left to a default, so that this
# keeps its meaning. docs/rebuild-the-lab.md lists where it departs from the paper.
---
parts:
  transitions:
    description: The paper's Experiment 3, the cost of each transition
    tool: transitions
    factors:
      operation: [getpid, open-close, empty-smi, sign-inprocess, sign-smm]
    baseline: getpid
    metric: time_per_call
    repetitions: 9
    settings:
      sample_seconds: 0.5
    quick:
      repetitions: 2
      settings:
        sample_seconds: 0.1

  web:
    description: The paper's Experiment 4, the request rate at each level of isolation
    tool: h2load
    factors:
      mode: [inprocess, process, smm]
      size: [1KiB, 32KiB, 1MiB]
    fixed:
      tls: 1.2
      cipher: ECDHE-ECDSA-AES128-GCM-SHA256
      group: P-256
      http: 1.1
      connections: new
      resumption: "off"
      concurrency: 1
      batch: 1
      cores: 1
      load: inside
      topology: direct
    baseline: inprocess
    metric: requests_per_second
    repetitions: 9
    settings:
      sample_seconds: 1
    quick:
      repetitions: 2
      settings:
        sample_seconds: 0.2
