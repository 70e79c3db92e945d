"""Every config key, and loading them from the file and the environment."""
