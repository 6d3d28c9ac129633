"""Annotates notes with a language model on an OpenAI-compatible server. Only `client` imports the `openai` library."""
