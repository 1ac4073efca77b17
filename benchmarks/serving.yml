# What `serving.py guest` runs. Mode openssl shows how much of a ratio is the server's own.
---
description: The key in SMM against nginx's unprotected one, with load from outside
tool: h2load
factors:
  mode: [nginx, openssl, smm]
  size: [1KiB, 1MiB]
  tls: [1.2, 1.3]
exclude:
  - {size: 1MiB, tls: 1.2}
  - {size: 1MiB, mode: openssl}
fixed:
  group: X25519
  load: outside
baseline: nginx
repetitions: 12
settings:
  sample_seconds: 1.5
