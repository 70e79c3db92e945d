"""What a message means in its conversation: small talk, follow-ups and memory."""
