command.wiki: Search the wiki, or ask it a question
taken_as_question: 'I took that as a question, and changed nothing. If you meant the command, put the words in quotes: `/wiki {name} "…"`'
