"""From stored results to what people read: statistics, history, the page and the terminal."""
