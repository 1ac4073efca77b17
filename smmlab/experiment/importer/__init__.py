"""The `import` command: bundles, CSV tables and saved h2load output become runs."""
