"""Pre-annotation by a language model: prompts, trials, runs and the stored results of requests."""
