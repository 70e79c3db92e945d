"""The steps of the question graph, and the state that they share."""
