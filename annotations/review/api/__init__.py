"""The REST API of the inbox. Annotators have no access to it, because findings reveal the gold."""
