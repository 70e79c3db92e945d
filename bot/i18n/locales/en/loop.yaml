gaps.none: No open gaps. Questions with no answer, an unsure one or a down-vote will show up here.
gaps.some: "What the wiki couldn't answer in the last {days} days:"
gaps.line: "{question} (people: {people}, asked: {times})"
notice.answered: "**The wiki now answers this:** {question}"
notice.changed: "**Correction:** the wiki has changed since I answered. It now says:"
notice.removed: "**Correction:** a passage that I quoted here is no longer in the wiki. Please don't rely on it."
approval.by: Approved by {name} on {date}
approval.offer: "An admin can make this the approved answer to “{question}”:"
approval.confirm: Shall I show the admins your correction, with your question “{question}”?
button.propose: Send to the admins
approval.sent: Thanks. I've passed your correction, with your question, to the admins.
approval.nothing: There is no answer here to approve or correct. Send this in the question's thread.
approval.outdated: The wiki no longer says what this answer quotes. Ask again, and approve the new answer.
approval.approved: Approved. Anyone who asks this question will get that answer, until a page that it is based on changes.
approval.removed: Removed.
approval.none: No answers are approved or proposed. Mention me with “approve” in a thread to start.
approval.how: "`/wiki approved accept <id>` approves one, and `/wiki approved remove <id>` removes it."
approval.state.proposed: proposed
approval.state.approved: approved
approval.state.suspended: suspended, because its page changed
