"""Having a language model write the answer: prompts, research and relevance."""
