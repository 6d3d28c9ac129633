"""Cross-validation and the experiments built on it, as independent trials that can run in any process."""
