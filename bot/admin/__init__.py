"""What admins see and do: moderation, usage, oversight and `wikibot doctor`."""
