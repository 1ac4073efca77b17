"""Checking, by a TPM quote, which firmware a host runs and whose key it serves."""
