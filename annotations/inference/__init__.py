"""Applies a project's models outside its prediction jobs: to new text, in a download, and to choose a note."""
