---
namespace: smmlab
name: lab
version: 0.1.0
description: A lab that keeps a TLS key in System Management Mode and measures what that costs
readme: README.md
authors: [The smmlab authors]
license: [MIT]
tags: [security, linux]
repository: "" # It has no public address.
# A checkout is a lab too, with keys, results and roles of its own, so this lists what goes in.
manifest:
  omit_default_directives: true
  directives:
    - include README.md CHANGELOG.md LICENSE meta/runtime.yml docs/*.md docs/*.svg
    - include playbooks/*.yml
    - recursive-include plugins *.py *.yml
    - graft roles/acme
    - graft roles/attest
    - graft roles/audit
    - graft roles/bench
    - graft roles/controller
    - graft roles/firmware
    - graft roles/flash
    - graft roles/flash_host
    - graft roles/health
    - graft roles/image
    - graft roles/integrity
    - graft roles/laptop
    - graft roles/lease
    - graft roles/login
    - graft roles/own_roles
    - graft roles/packages
    - graft roles/power
    - graft roles/report
    - graft roles/scan
    - graft roles/server
    - graft roles/sleep
    - graft roles/vm
    - graft roles/vm_host
    - global-exclude /.* /__pycache__ *~
