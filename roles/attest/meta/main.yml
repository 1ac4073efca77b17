---
dependencies:
  - role: smmlab.lab.firmware
