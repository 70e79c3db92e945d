"""Builds index versions from sources: reading, embedding, switching, pruning and rollback.
Start at indexer.py."""
