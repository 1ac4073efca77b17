# yaml-language-server: $schema=schema.json
# It needs integrity_monitor=report.
---
description: What the integrity monitor's schedule buys and costs
tool: integrity
factors:
  schedule:
    - none
    - 1 page every 5ms
    - 1 page every 20ms
    - 4 pages every 5ms
    - 4 pages every 20ms
    - 4 pages every 100ms
    - 16 pages every 20ms
    - 16 pages every 100ms
    - 64 pages every 100ms
    - 256 pages every 1s
baseline: none
repetitions: 6
settings: {sample_seconds: 3}
quick:
  factors: {schedule: [none, 4 pages every 20ms, 64 pages every 100ms]}
  repetitions: 2
  settings: {sample_seconds: 1}
