"""One folder per interface (CLI, chat platforms, HTTP, MCP), each translating for the bot."""
