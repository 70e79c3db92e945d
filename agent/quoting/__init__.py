"""Answering in the wiki's own words: what to quote, and its layout. Start at `weighing.py`."""
