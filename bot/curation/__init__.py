"""Helping editors improve the wiki: gaps, notices, drafts and lint."""
