"""Markdown, read once and written in each chat platform's own markup."""
