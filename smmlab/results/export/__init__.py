"""What `export` and `load()` give: the table as CSV or a DataFrame, and bundles."""
