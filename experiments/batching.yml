# yaml-language-server: $schema=schema.json
---
description: What signing several handshakes in one SMI gains, and how long it holds the machine
tool: h2load
factors:
  batch: [1, 2, 4, 8, 32]
  concurrency: [1, 4, 16, 32]
fixed:
  mode: smm
  size: 1KiB
  load: outside
baseline: {batch: 1}
quick:
  factors:
    batch: [1, 8]
    concurrency: [1, 8]
  repetitions: 2
  settings:
    sample_seconds: 0.4
