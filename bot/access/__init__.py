"""Who is admitted and what they may see: audiences, views, stored text, tokens and pause."""
