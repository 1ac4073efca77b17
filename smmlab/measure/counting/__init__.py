"""Driving a deployed host for a run: its settings, its crashes, and what a run leaves behind."""
