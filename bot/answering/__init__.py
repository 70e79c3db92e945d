"""From a message to a stored turn: limits, the injection filter, approved answers, the agent."""
