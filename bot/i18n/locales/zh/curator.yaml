lint.nothing: 没有发现问题。
lint.more: 另有 {count} 项，可在控制台或用 `wikibot lint --all` 查看。
lint.suspicious: 这段文字含有针对 AI 助手的指令，因此不会发送给语言模型。
lint.conflict: 这两处可能矛盾：{first} 与 {second}。
lint.broken_link: 链接“{target}”没有对应的页面。
lint.broken_link.moved: 链接“{target}”没有对应的页面。是否应为“{suggestion}”？
lint.duplicate: 这些页面内容重复：较短一页有 {percent}% 的内容相同。
lint.stale: 有 {citations} 条回答引用了此页，但它已有 {days} 天没有更新。
lint.orphan: 没有其他页面链接到此页。

button.accept_draft: 采纳
button.reject_draft: 拒绝
draft.title: "{subject}（由机器人起草）"
draft.applies: 适用于
draft.does_not_apply: 不适用于
draft.sources: 来源
draft.note: 编辑的说明
draft.description: "{subject}。适用于这类问题：{examples}"
draft.state.waiting: 等待决定
draft.state.accepted: 已采纳
draft.state.rejected: 已拒绝
draft.state.outdated: 来源已变更，已从搜索中撤下
draft.problem.unsupported: 没有来源支持，已删去：“{text}”
draft.problem.misses: 搜索这个问题找不到这些步骤，已从“适用于”中删去：“{text}”
draft.problem.fires: 搜索这个问题会找到这些步骤，已从“不适用于”中删去：“{text}”
draft.next: "{state}。如需修改或补充事实：`/wiki draft revise {id} 你的说明`"
draft.accepted: 已采纳。稍后即可搜索到，并会注明由机器人起草。
draft.rejected: 已拒绝，我不会使用它。
draft.usage: |
  我可以根据知识库起草，在你采纳之前不会使用：
  - `/wiki draft overview 主题`
  - `/wiki draft gap 问题`
  - `/wiki draft skill 任务 pages: first.md, second.md`
  - `/wiki draft show 编号`
  - `/wiki draft revise 编号 说明`
draft.refused.no_model: 起草需要语言模型。请在配置中设置 llm.model。
draft.refused.budget: 今天的语言模型额度已用完。请明天再试，或调高 llm.daily_tokens。
draft.refused.length: 请提供 1 到 {limit} 个字符的文字。
draft.refused.page: 在你可以查看的页面中，“{name}”没有匹配项或有多个匹配项。请使用页面路径。
draft.refused.unknown: 这份草稿不存在，或你无权查看。
draft.refused.changed: 你读过之后，这份草稿已被修改、采纳或拒绝。请重新打开。
draft.refused.outdated: 起草之后来源已有变更。请要求修订。
draft.refused.empty: 草稿是空的，因为知识库中没有可作依据的内容。请要求修订，并在说明中提供事实。
draft.refused.worse: 修订稿没有一句通过核对，草稿保持不变。
draft.refused.incomplete: 技能的“适用于”和“不适用于”下各需至少一个通过验证的示例。请要求修订。
draft.refused.unsupported: 草稿是空的，因为模型写的内容在知识库中都找不到依据。请要求修订，并在说明中提供事实。
draft.state.withdrawn: 依据的页面被隐藏或删除，不在搜索中
draft.missing: 在 {pages} 被隐藏、删除或回滚期间，它不会出现在搜索中。
draft.changed: 起草之后，它从 {pages} 引用的内容已有变更。请要求修订。
draft.revising_withdraws: 修订后它会退出搜索，直到你再次采纳。
draft.left: "已采纳的草稿“{subject}”已退出搜索。{cause}"
draft.left_elsewhere: 一份已采纳的草稿已退出搜索，它的来源对本频道不可见。请用 `/wiki draft` 查看。
