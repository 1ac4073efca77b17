"""Getting a certificate for the key in SMM from an ACME server."""
