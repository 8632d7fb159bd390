"""What the end-to-end suites share: the executable, the engines that judge it, and test data."""
