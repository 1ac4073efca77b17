---
dependencies:
  - role: smmlab.lab.firmware
  - role: smmlab.lab.power
