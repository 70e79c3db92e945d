"""Looking after the wiki: lint, topics, notes for search, and drafts."""
