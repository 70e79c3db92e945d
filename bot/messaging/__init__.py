"""Platform-neutral messages, replies and posts, and the `Platform` protocol."""
