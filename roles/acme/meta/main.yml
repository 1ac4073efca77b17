---
dependencies:
  - role: smmlab.lab.login
