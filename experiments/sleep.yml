# yaml-language-server: $schema=schema.json
# It needs sleep_guard=true, in a boot in which you have set no password.
---
description: What the sleep guard adds to suspending and to waking
tool: sleep
factors:
  step: [suspend, wake]
baseline: suspend
repetitions: 10
quick:
  repetitions: 2
