"""A parsed page and its parts: blocks, plain text, sentences and rows, chunks and links."""
