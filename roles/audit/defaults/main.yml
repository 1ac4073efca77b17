---
audit_in_up: true
