"""Provides the base classes and helpers of pages and API views."""
