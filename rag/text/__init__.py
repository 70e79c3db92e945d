"""Plain text: decoding, scripts, language, words and sentences. Word lists are data files."""
