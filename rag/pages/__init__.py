"""A parsed page and its parts: blocks, plain text, pieces that can be quoted, chunks and links."""
