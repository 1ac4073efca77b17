# Figures as printed in the paper. They are shown beside measurements and never enter one.
---
source: >-
  L. Zhao and M. Mannan, "Hypnoguard: Protecting Secrets across Sleep-wake Cycles", ACM CCS 2016
tables:
  added:
    title: the time that encrypting 8 GB of RAM adds
    machine: an Intel i7-4771 with four cores
    columns: [{name: With AES-GCM, unit: s}]
    rows:
      suspend: [1.08]
      wake: [1.18]
    notes:
      - >-
        Hypnoguard encrypts all 8 GB of RAM across S3, where the guard wraps one key across s2idle, so the
        two do not do the same work. With AES-CTR, its default, it takes under a second each way, at 8.7 GB/s.
      - >-
        Its times are those of the cipher, and leave out its TPM's. It found that a TPM 1.2 takes over
        500 ms to seal or unseal 16 bytes.
