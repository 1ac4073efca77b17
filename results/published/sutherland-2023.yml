# Figures as printed in the paper. They are shown beside measurements and never enter one.
---
source: >-
  J. A. Sutherland, N. Coull and R. I. Ferguson, "On the Creation of a Secure Key Enclave via the Use
  of Memory Isolation in Systems Management Mode", CLOUD COMPUTING 2023, IARIA, ISBN 978-1-68558-044-5
tables:
  V:
    title: time for system calls and SMIs
    columns:
      - {name: X200, unit: s}
      - {name: T60, unit: s}
      - {name: T60, unit: ticks}
      - {name: KVM on the T60, unit: s}
      - {name: KVM on the T60, unit: ticks}
    rows:
      empty-smi: [448.0e-6, null, null, 1310.0e-6, 2400000]
      getpid: [0.4e-6, 1.1e-6, 620, 21.0e-6, 12000]
      open-close: [3.0e-6, 7.1e-6, 3900, 26.0e-6, 26000]
      sign-inprocess: [null, 878.0e-6, 1606000, 905.0e-6, 1650000]
    notes:
      - >-
        The paper's signing stands beside sign-inprocess: its T60 could take no SMI, and its discussion
        places that work in user space. It signed a certificate, and we sign a digest.
      - >-
        At the T60's 1.83 GHz, its ticks for the system calls do not equal its times. Both are given
        as printed.
  VI:
    title: TSC ticks on bare metal
    machine: T60
    columns: &quartiles
      - {name: Minimum, unit: ticks}
      - {name: First quartile, unit: ticks}
      - {name: Median, unit: ticks}
      - {name: Third quartile, unit: ticks}
      - {name: Maximum, unit: ticks}
    rows:
      getpid: [1133, 1155, 1155, 1155, 5211503]
      open-close: [6347, 6479, 6512, 6545, 3776872]
      sign-inprocess: [1534995, 1542285.25, 1544378, 1547757.75, 2924856]
  VII:
    title: TSC ticks in a virtual machine
    machine: KVM on the T60
    columns: *quartiles
    rows:
      empty-smi: [2235276, 2326436.75, 2921712.5, 3618389, 26339800]
      getpid: [20229, 20295, 20317, 20361, 33031357]
      open-close: [44902, 45397, 45496, 45595, 29565196]
      sign-inprocess: [1536480, 1543069, 1546578, 1596921, 12533972]
  Figure 4:
    title: the rate with the key in SMM, relative to no isolation
    columns:
      - {name: "1024", unit: "1"}
      - {name: "1048576", unit: "1"}
    rows:
      smm: [0.5, 0.9]
    notes:
      - >-
        The two published points are the approximate penalties that the paper's conclusion states, 50%
        and 10%. Nothing was read off its chart.
