"""The Recognizers page: edits and previews how span labels and relation types are found without training."""
