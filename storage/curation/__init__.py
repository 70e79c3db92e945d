"""Approved answers, drafts, and a model's notes on sections."""
