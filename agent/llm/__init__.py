"""The client for a language model behind any OpenAI-compatible endpoint. Start at `model.py`."""
