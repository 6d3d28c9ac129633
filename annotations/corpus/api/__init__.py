"""Defines the REST views of projects, notes, layers, the schema and jobs."""
