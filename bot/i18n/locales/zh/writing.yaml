warning.part_missing: 回答中有一部分（…）未能通过核对或没有写完，已略去，请以原文为准。
warning.may_not_answer: 我不确定这是否回答了你的问题。
