smalltalk.greeting: Hello! Ask me anything about the wiki.
smalltalk.thanks: You're welcome!
smalltalk.ok: OK. Ask me whenever you need something.
smalltalk.about: I answer from your team's wiki and link the section that each answer comes from. When the wiki doesn't say, I tell you so. `/wiki help` shows what else I do.
smalltalk.nothing_yet: I haven't answered anything here yet. What would you like to know?

form.more: "More from that page:"
form.more.none: I quoted no page that I could go on with. Try asking in other words.
form.page_ends.none: That's all that the page says.
form.retry: "**Sorry about that.** I've noted that it was wrong. I'm not sure of these either, but they come next:"
form.retry.none: Sorry about that. I've noted that it was wrong, and I found nothing better.
form.outline: "Each section of the page, with its opening:"
form.pages: "These pages cover it:"
form.pages.none: I found no page on that.
part: "**“{question}”**"
part.above.answered: The quote above answers this too.
part.above.unsure: "**I'm not sure that the wiki answers this.** The quote above comes closest."
warning.link_unread: I can read only the wiki's own pages, so I haven't opened your link.
warning.page_only: I looked only in the page that you linked.
warning.more_questions: I answered only your first four questions. Please ask the others again.
retry.person: To reach a person, say “ask a person”.
retry.colleague: A colleague may know.

button.person: Ask a person
button.pass_on: Send it
person.called: Could you help with this question?
person.told: I've passed your question on.
person.nobody: I have nobody to call here, so please ask a colleague. An admin can name people under `helpers` in my config.
person.preview: "I can send the helpers this, and nothing else from our conversation:"
person.ask: Shall I? Say yes to send it.
person.request: "{user} asked me for a person, and would like to hear from you."
person.sent: Sent. The helpers know how to reach you.

button.keep: Remember it
button.forget_fact: Delete {n}
remembered: I'll remember that, and use it only when we talk in private. I've saved “{fact}”.
memory.offer: Shall I remember “{fact}” for later questions? Say yes if so.
memory.replaced: It replaces “{fact}”.
memory.deleted: I've deleted “{fact}”.
memory.gone: I no longer have that fact.
memory.only_private: I remember things only in private. Tell me in a direct message, or use `/wiki remember`.
memory.used: "I took into account what you told me: “{text}”."
memory.followed: "I read this as following your earlier question: “{text}”."
memory.some: "What I remember about you:"
memory.hint: To delete one, say “forget that” and repeat it.
memory.exchanges: I also keep your last {count} private questions, to understand follow-up questions.
memory.none: I remember no facts about you. `/wiki remember` adds one.
