"""The graphs that turn a question and the wiki into a checked answer."""
