---
dependencies:
  - role: smmlab.lab.login
  - role: smmlab.lab.firmware
