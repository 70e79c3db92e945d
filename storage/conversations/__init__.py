"""Sessions, turns, citations, votes and users' memories."""
