"""Parsers: each format becomes an `Element` tree (tree.py), and that a `Page` (assembly.py).
Start at formats.py. Nothing here fetches anything."""

# Raise this when the same file would give a different page, so that pages are parsed again.
PARSER_VERSION = 6
