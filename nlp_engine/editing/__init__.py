"""Changes to annotations: edits, deltas, merges and label mappings."""
