gaps.none: No open gaps. Questions with no answer, an unsure one or a down-vote will show up here.
gaps.some: "What the wiki couldn't answer in the last {days} days:"
gaps.line: "{question} (people: {people}, asked: {times})"
notice.answered: "**The wiki now answers this:** {question}"
notice.changed: "**Correction:** the wiki has changed since I answered. It now says:"
notice.removed: "**Correction:** a passage that I quoted here is no longer in the wiki. Please don't rely on it."
approval.by: Approved by {name} on {date}
approval.offer: "An editor can make this the approved answer to “{question}”:"
approval.confirm: Shall I show the editors your correction, with your question “{question}”?
button.propose: Send to the editors
approval.sent: Thanks. I've passed your correction, with your question, to the editors.
approval.nothing: There is no answer here to approve or correct. Send this in the question's thread.
approval.outdated: The wiki no longer says what this answer quotes. Edit it in the console, or ask again and approve the new answer.
approval.approved: Approved. Anyone who asks this question will get that answer, until a page that it is based on changes.
approval.removed: Removed.
approval.none: No answers are approved or proposed. Mention me with “approve” in a thread to start.
approval.how: "`/wiki approved accept <id>` approves one, `/wiki approved accept <id> <question>` also adds a wording, and `/wiki approved remove <id>` removes it."
approval.state.proposed: proposed
approval.state.approved: approved
approval.state.suspended: suspended, because its page changed
approval.state.withdrawn: not used, because its page is hidden or deleted
approval.approved_for: Approved. Only those who may read {sources} will get that answer, until a page that it is based on changes.
approval.blank: The answer is blank. Write something first.
approval.ask_alone: An editor has approved an answer to “{question}”. Ask that by itself to get it.
warning.read_alone: I read this as a new question, not as a follow-up.
approval.needs_wording: Word a question that names its subject and makes sense without the ones before it.
approval.word_it: "To approve it, word a question that stands alone: `/wiki approved accept {id} your question`"
approval.closed_source: An answer can be limited only to a restricted source that you may read.
follows: "It follows these questions:"
share.confirm: Shall I show the editors “{question}”, with the questions before it?
gaps.line_owned: "{question} (people: {people}, asked: {times}) · for {owners}, who owns “{page}”"
gaps.yours: "What the wiki couldn't answer in the last {days} days, near pages that you own:"
refused.not_editor: Only admins and editors can do that. To become an editor, have `{id}` added to `editors` in my config.
status.held: I'm rolled back to version {version}, so edits to the wiki wait until an admin runs `/wiki reindex`. Removals and restrictions still apply.
status.drafts_out: "Accepted drafts that are out of search: {count}. `/wiki draft` lists them."
