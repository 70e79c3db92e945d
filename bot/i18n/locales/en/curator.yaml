lint.nothing: I found nothing to mend.
lint.more: "{count} more are in the console and in `wikibot lint --all`."
lint.suspicious: This passage gives orders to an assistant, so no language model is shown it.
lint.conflict: "These may disagree: {first} against {second}."
lint.broken_link: The link to “{target}” leads to no page.
lint.broken_link.moved: The link to “{target}” leads to no page. Is “{suggestion}” meant?
lint.duplicate: "These pages repeat each other: {percent}% of the shorter one is in the other."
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
draft.state.outdated: Out of search, because its sources have changed
draft.problem.unsupported: "Left out, as no source supports it: “{text}”"
draft.problem.misses: "Left out, as search does not lead from it to these steps: “{text}”"
draft.problem.fires: "Left out, as search does lead from it to these steps: “{text}”"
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
draft.refused.budget: Today's language model budget is spent. Try tomorrow, or raise llm.daily_tokens.
draft.refused.length: Give a text of 1 to {limit} characters.
draft.refused.page: “{name}” names no one page that you can see. Give its path.
draft.refused.unknown: There is no such draft among those that you can see.
draft.refused.changed: This draft has changed or been decided since you read it. Open it again.
draft.refused.outdated: Its sources have changed since it was written. Ask for a revision.
draft.refused.empty: The wiki supports no sentence on this. Give me the facts in a revision.
draft.refused.worse: No sentence of the revision passed review, so the draft stays as it was.
draft.refused.incomplete: A skill needs an example of each kind that passes its test. Ask for a revision.
