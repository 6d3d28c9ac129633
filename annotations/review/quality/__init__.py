"""Estimates a layer's remaining errors from a random sample of passages that a reviewer checks."""
