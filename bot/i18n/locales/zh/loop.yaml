gaps.none: 目前没有内容缺口。没答上来、不确定或被评为没帮助的问题会出现在这里。
gaps.some: 最近 {days} 天知识库答不上来的问题：
gaps.line: "{question}（{people} 人，{times} 次）"
notice.answered: "**知识库现在有答案了**：{question}"
notice.changed: "**更正**：我回答之后知识库有改动，现在的内容是："
notice.removed: "**更正**：我在这里引用的一段内容已不在知识库中，请勿再以它为准。"
approval.by: 由 {name} 于 {date} 批准
approval.offer: 管理员可以把下面的内容批准为“{question}”的答案：
approval.confirm: 要把你的更正连同问题“{question}”发给管理员吗？
button.propose: 发给管理员
approval.sent: 谢谢。我已把你的更正连同问题转给管理员。
approval.nothing: 这里没有可以批准或更正的回答。请在某个问题的话题下发送。
approval.outdated: 知识库里已经没有这条回答引用的内容。请重新提问，再批准新的回答。
approval.approved: 已批准。在它依据的页面改动之前，问同样问题的人会优先得到这个回答。
approval.removed: 已删除。
approval.none: 还没有已批准或待批准的回答。在话题里提及我并发送“批准”即可开始。
approval.how: "`/wiki approved accept <id>` 批准，`/wiki approved remove <id>` 删除。"
approval.state.proposed: 待批准
approval.state.approved: 已批准
approval.state.suspended: 因页面改动而暂停
