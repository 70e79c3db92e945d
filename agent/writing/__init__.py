"""Having a language model write the answer: its passages, prompts, research and status."""
