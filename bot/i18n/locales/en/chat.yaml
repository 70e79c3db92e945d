command.wiki: Search the wiki, or ask it a question
taken_as_question: 'I took that as a question, and changed nothing. If you meant the command, put the words in quotes: `/wiki {name} "…"`'
shortcut: Ask the wiki
working: is reading the wiki…
home.recent: Your recent questions
home.status: Health
home.gaps: Gaps
home.help: Help
home.refused: No access
home.no_questions: None yet. Ask me in a direct message, or mention me in a channel.
home.answered: answered
home.abstained: no answer
home.unsure: "not sure: {places}"
home.prompt: What can you do?
