---
requires_ansible: ">=2.19.0,<2.20.0"
