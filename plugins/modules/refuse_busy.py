# `python -m smmlab.ansible.module_files` writes this from the action plugin.
DOCUMENTATION = """
short_description: Fails a host whose lease is another's
extends_documentation_fragment: smmlab.lab.step.refuse_busy
"""
