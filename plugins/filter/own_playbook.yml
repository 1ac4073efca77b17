---
DOCUMENTATION:
  name: own_playbook
  short_description: Gives the path of the lab's own playbook for a stage
  description: It is empty if the lab has no before-deploy.yml, or no after-deploy.yml.
  positional: stage
  options:
    _input:
      description: C(ansible_inventory_sources).
      type: list
      required: true
    stage:
      description: C(before) or C(after).
      type: str
      required: true
