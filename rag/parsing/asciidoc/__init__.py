"""AsciiDoc, as Asciidoctor renders it. Start at blocks.py."""
