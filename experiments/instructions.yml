# yaml-language-server: $schema=schema.json
---
description: Instructions for one full TLS 1.3 handshake and a 1 KiB response, counted in QEMU
tool: h2load
metric: instructions
factors:
  mode: [nginx, openssl, inprocess, process, smm, sealed, tpm]
  group: [X25519, P-256]
fixed:
  size: 1KiB
  tls: 1.3
  # One client, so that no two handshakes share a request to the signer.
  concurrency: 1
baseline: nginx
repetitions: 6

# What `smmlab up` runs. Browsers choose X25519.
quick:
  factors:
    group: X25519
