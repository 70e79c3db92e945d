"""The nodes of the question graph, and the state that they share. `agent/graph.py` joins them.
`quoted.py` is the whole path without a language model."""
