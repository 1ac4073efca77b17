---
# A task that needs root says `become: "{{ lab_become }}"`, as a root login may have no sudo.
lab_become: "{{ lookup('smmlab.lab.needs_become') }}" # noqa: var-naming[no-role-prefix]
