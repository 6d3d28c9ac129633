"""Cross-validation, feature selection and comparisons between runs."""
