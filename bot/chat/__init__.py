"""Handling a chat message: inbox, workers, dispatch, streaming and delivery."""
