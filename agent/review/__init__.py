"""Checking what a model wrote against the passages that it was given, with no model call."""
