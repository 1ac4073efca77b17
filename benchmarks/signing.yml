# smmlab run benchmarks/signing.yml
---
description: One signature in each mode, against OpenSSL's in the same guest
tool: transitions
factors:
  operation: [sign-openssl, sign-inprocess, sign-smm]
baseline: sign-openssl
repetitions: 15
settings:
  sample_seconds: 0.25
