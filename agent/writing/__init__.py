"""Having a language model write the answer: its passages, prompts, draft, research and status."""
