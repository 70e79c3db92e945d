gaps.none: 目前没有内容缺口。没答上来、不确定或被评为没帮助的问题会出现在这里。
gaps.some: 最近 {days} 天知识库答不上来的问题：
gaps.line: "{question}（{people} 人，{times} 次）"
notice.answered: "**知识库现在有答案了**：{question}"
notice.changed: "**更正**：我回答之后知识库有改动，现在的内容是："
notice.removed: "**更正**：我在这里引用的一段内容已不在知识库中，请勿再以它为准。"
approval.by: 由 {name} 于 {date} 批准
approval.offer: 编辑可以把下面的内容批准为“{question}”的答案：
approval.confirm: 要把你的更正连同问题“{question}”发给编辑吗？
button.propose: 发给编辑
approval.sent: 谢谢。我已把你的更正连同问题转给编辑。
approval.nothing: 这里没有可以批准或更正的回答。请在某个问题的话题下发送。
approval.outdated: 知识库里已经没有这条回答引用的内容。请在控制台中修改，或重新提问后批准新的回答。
approval.approved: 已批准。在它依据的页面改动之前，问同样问题的人会优先得到这个回答。
approval.removed: 已删除。
approval.none: 还没有已批准或待批准的回答。在话题里提及我并发送“批准”即可开始。
approval.how: "`/wiki approved accept <id>` 批准，`/wiki approved accept <id> <问题>` 同时添加一种问法，`/wiki approved remove <id>` 删除。"
approval.state.proposed: 待批准
approval.state.approved: 已批准
approval.state.suspended: 因页面改动而暂停
approval.state.withdrawn: 因页面被隐藏或删除而停用
approval.approved_for: 已批准。在它依据的页面改动之前，只有可以查看 {sources} 的人会得到这个回答。
approval.blank: 回答是空的，请先填写内容。
approval.ask_alone: 编辑已为“{question}”批准了答案，单独提问即可看到。
warning.read_alone: 我把这句话当作新的问题，而不是追问。
approval.needs_wording: 请写一个点明主题、脱离上文也能看懂的问题。
approval.word_it: "要批准它，请写一个能独立成立的问题：`/wiki approved accept {id} 你的问题`"
approval.closed_source: 回答只能限定于你可以查看的受限来源。
follows: 它接在这些问题之后：
share.confirm: 要把“{question}”连同之前的问题一起给编辑看吗？
gaps.line_owned: "{question}（{people} 人，{times} 次）· 交给“{page}”的负责人 {owners}"
gaps.yours: 最近 {days} 天知识库答不上来、且与你负责的页面相近的问题：
refused.not_editor: 只有管理员和编辑可以这样做。要成为编辑，请将 `{id}` 加入配置中的 `editors`。
status.held: 索引已回滚到版本 {version}，管理员运行 `/wiki reindex` 之前不会收录知识库的改动。删除和权限限制仍然生效。
status.drafts_out: 有 {count} 份已采纳的草稿不在搜索中，可用 `/wiki draft` 查看。
