"""Screening text for prompt injection, and masking secrets and personal details."""
