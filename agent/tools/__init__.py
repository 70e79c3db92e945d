"""The tools that the model may call during research, and the checks on each call."""
