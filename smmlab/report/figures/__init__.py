"""Drawing a plot, for the page and for a paper."""
