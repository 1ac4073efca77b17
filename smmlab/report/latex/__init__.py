"""Tables and figures as LaTeX."""
