"""What admins see and do: moderation, usage, the audit log, maintenance and `wikibot doctor`."""
