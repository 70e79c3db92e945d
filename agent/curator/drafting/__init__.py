"""Drafts of pages and skills, which a model writes and a person decides on."""
