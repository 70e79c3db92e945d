"""Flags, tokens, the audit log, usage figures and erasure."""
