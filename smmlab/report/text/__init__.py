"""Results in words, the same in the page, the terminal and a notification."""
