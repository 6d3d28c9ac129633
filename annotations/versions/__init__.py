"""Gold versions: naming, comparing, restoring and exporting them."""
