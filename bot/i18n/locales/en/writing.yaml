warning.part_missing: Part of my answer is missing (…), because I couldn't verify or finish it. Please rely on the source for that part.
warning.may_not_answer: I'm not sure that this answers your question.
