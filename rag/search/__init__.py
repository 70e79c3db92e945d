"""Finding the chunks and pages that a query is about."""
