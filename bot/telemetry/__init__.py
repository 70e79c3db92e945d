"""Logs, metrics and traces. Nothing leaves the machine unless it is configured to."""
