"""Every format becomes one tree of HTML elements, and that tree becomes a `Page`."""

# Raise this when the same file would give a different page, so that pages are parsed again.
PARSER_VERSION = 3
