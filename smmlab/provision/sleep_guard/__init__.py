"""Keeping the key in SMM wrapped to the TPM while a host sleeps."""
