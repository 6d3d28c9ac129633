"""Suggests spelling corrections. The entry point is `suggester.Suggester`."""
