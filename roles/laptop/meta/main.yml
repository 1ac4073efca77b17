---
dependencies:
  - role: smmlab.lab.power
  - role: smmlab.lab.login
