"""Parses Markdown once, and renders it in each chat platform's markup."""
