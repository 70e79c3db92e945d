"""Background work: loading the index, and on the leading replica reindexing and expiry."""
