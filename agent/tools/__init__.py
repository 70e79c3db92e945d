"""The tools of the research loop."""
