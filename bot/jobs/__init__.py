"""Background work on the leading replica: reindexing and expiry."""
