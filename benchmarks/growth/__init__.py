"""Measures how the cost of an operation grows with the size of its input. Run each module with `python -m`."""
