lint.nothing: I found no problems.
lint.more: "{count} more are in the console and in `wikibot lint --all`."
lint.suspicious: This passage contains instructions for an AI assistant, so it is never sent to a language model.
lint.conflict: "These may conflict: {first} and {second}."
lint.broken_link: The link to “{target}” leads to no page.
lint.broken_link.moved: The link to “{target}” leads to no page. Did you mean “{suggestion}”?
lint.duplicate: "These pages overlap: {percent}% of the shorter one is in the other."
lint.stale: "{citations} answers cite this page, which has not changed for {days} days."
lint.orphan: No other page links to this one.

button.accept_draft: Accept
button.reject_draft: Reject
draft.title: "{subject} (drafted by the bot)"
draft.applies: Use when
draft.does_not_apply: Do not use when
draft.sources: Sources
draft.note: An editor's note
draft.description: "{subject}. Use for questions such as: {examples}"
draft.state.waiting: Waiting for a decision
draft.state.accepted: Accepted
draft.state.rejected: Rejected
draft.state.outdated: Removed from search, because its sources have changed
draft.problem.unsupported: "Left out, because no source supports it: “{text}”"
draft.problem.misses: "Left out of “Use when”, because searching for it doesn't find these steps: “{text}”"
draft.problem.fires: "Left out of “Do not use when”, because searching for it finds these steps: “{text}”"
draft.next: "{state}. To change it or give it facts: `/wiki draft revise {id} your note`"
draft.accepted: Accepted. It will be searchable in a moment, marked as drafted by the bot.
draft.rejected: Rejected. I will not use it.
draft.usage: |
  I can draft from the wiki, and nothing is used until you accept it:
  - `/wiki draft overview TOPIC`
  - `/wiki draft gap QUESTION`
  - `/wiki draft skill TASK pages: first.md, second.md`
  - `/wiki draft show ID`
  - `/wiki draft revise ID NOTE`
draft.refused.no_model: Drafts need a language model. Set llm.model in the config.
draft.refused.budget: Today's language model budget is used up. Try tomorrow, or raise llm.daily_tokens.
draft.refused.length: Enter 1 to {limit} characters.
draft.refused.page: “{name}” doesn't match exactly one page that you can see. Use the page's path.
draft.refused.unknown: That draft doesn't exist, or you don't have access to it.
draft.refused.changed: This draft has been changed, accepted or rejected since you read it. Open it again.
draft.refused.outdated: Its sources have changed since it was written. Ask for a revision.
draft.refused.empty: The draft is empty, because the wiki has nothing to support it. Ask for a revision and give me the facts.
draft.refused.worse: No sentence of the revision passed review, so the draft stays as it was.
draft.refused.incomplete: A skill needs at least one verified example under both “Use when” and “Do not use when”. Ask for a revision.
draft.refused.unsupported: The draft is empty, because nothing that the model wrote is supported by the wiki. Ask for a revision and give me the facts.
draft.state.withdrawn: Out of search, because a page behind it is hidden or deleted
draft.missing: It is out of search while {pages} is hidden, deleted or rolled back.
draft.changed: What it cites from {pages} has changed since it was written. Ask for a revision.
draft.revising_withdraws: A revision takes it out of search until you accept it again.
draft.left: "The accepted draft “{subject}” has left search. {cause}"
draft.left_elsewhere: An accepted draft from a source that this channel can't see has left search. See `/wiki draft`.
