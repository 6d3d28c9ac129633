"""Building blocks that the format readers and writers share."""
