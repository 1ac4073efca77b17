---
dependencies:
  - role: smmlab.lab.power
