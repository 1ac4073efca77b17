"""What a key's isolation protects: TLS scans, audits of memory, and attestation."""
