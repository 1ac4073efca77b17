"""Results in and out: the DataFrame, bundles, and importing CSV and saved h2load output."""
