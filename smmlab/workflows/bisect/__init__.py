"""Finding the commit at which an experiment's main metric got worse."""
