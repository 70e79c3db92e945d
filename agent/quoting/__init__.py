"""Answering in the wiki's own words, with no language model."""
