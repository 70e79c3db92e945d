"""Turning sources into index versions."""
