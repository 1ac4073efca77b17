"""The unattended cycle: its settings, stages, outputs and timer."""
