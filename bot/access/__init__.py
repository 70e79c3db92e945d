"""Who is admitted and what they may see: audiences, views and tokens."""
