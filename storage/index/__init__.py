"""Page revisions, chunks, vectors, and the index versions that list them."""
