"""Reading, indexing and searching the wiki."""
