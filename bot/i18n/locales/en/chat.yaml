command.wiki: Search the wiki, or ask it a question
