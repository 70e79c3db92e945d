"""Passages, the signals measured on them, and the chance that they answer a question."""
