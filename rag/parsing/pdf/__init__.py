"""PDF files. They hold only placed letters, so words, columns and tables are inferred. Start at
reader.py."""
