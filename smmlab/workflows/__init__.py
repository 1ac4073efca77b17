"""What spans several commands' work: the nightly cycle, `doctor` and `status`."""
