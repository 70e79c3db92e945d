"""Platform-neutral messages and replies, and the `Platform` protocol."""
