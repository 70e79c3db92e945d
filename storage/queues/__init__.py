"""The inbox and the outbox: their tables, leases, duplicates and rate limits."""
