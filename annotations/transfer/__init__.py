"""Imports notes and annotations into a project, and exports them."""
