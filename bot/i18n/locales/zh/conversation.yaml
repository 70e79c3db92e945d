smalltalk.greeting: 你好！知识库里的问题都可以问我。
smalltalk.thanks: 不客气！
smalltalk.ok: 好的，有需要随时问我。
smalltalk.about: 我根据团队的知识库回答问题，并附上出处的链接。知识库里没写的，我会直说。发送 `/wiki help` 可以查看其他功能。
smalltalk.nothing_yet: 我在这里还没有回答过问题。你想了解什么？

form.more: 这个页面的更多内容：
form.more.none: 我刚才没有引用页面，所以没有可以继续的内容。请换个说法再问。
form.page_ends.none: 这个页面的内容就是这些了。
form.retry: "**抱歉**。我已记下这条回答有误。下面的内容我也不确定，但它们是其次接近的："
form.retry.none: 抱歉。我已记下这条回答有误，但没有找到更合适的内容。
form.outline: 页面的各个章节及其开头：
form.pages: 这些页面与此有关：
form.pages.none: 我没有找到相关的页面。
part: "“**{question}**”"
part.above.answered: 上面的引文也回答了这个问题。
part.above.unsure: "**我不确定知识库是否回答了这个问题**。上面的引文最为接近。"
warning.link_unread: 我只能读取知识库自己的页面，所以没有打开你的链接。
warning.page_only: 我只查看了你链接的那个页面。
warning.more_questions: 我只回答了前四个问题，其余的请再问一次。
retry.person: 如需找人帮忙，请说“转人工”。
retry.colleague: 可以问问同事。

button.person: 找人帮忙
button.pass_on: 发送
person.called: 能帮忙看看这个问题吗？
person.told: 我已经转达了你的问题。
person.nobody: 这里没有我可以联系的人，请问问同事。管理员可以在配置的 `helpers` 中指定人选。
person.preview: 我可以把下面的内容发给协助人员，对话里的其他内容不会发送：
person.ask: 要发送吗？回复“好”即可。
person.request: "{user} 想找人帮忙，希望你能联系对方。"
person.sent: 已发送，协助人员知道怎么联系你。

button.keep: 记住
button.forget_fact: 删除 {n}
remembered: 记住了，我只会在私聊时用到它。已保存：“{fact}”。
memory.offer: 要我记住“{fact}”，供以后回答时参考吗？回复“好”即可。
memory.replaced: 它取代了“{fact}”。
memory.deleted: 已删除“{fact}”。
memory.gone: 这条信息已经不在了。
memory.only_private: 我只在私聊中记事。请私信告诉我，或使用 `/wiki remember`。
memory.used: 我参考了你告诉我的信息：“{text}”。
memory.followed: 我把这句话理解为接着你之前的问题：“{text}”。
memory.some: 我记得这些关于你的信息：
memory.hint: 要删除某一条，请说“忘掉”并重复它的内容。
memory.exchanges: 我还保存了你最近私下问过的 {count} 个问题，用来理解之后的提问。
memory.none: 我没有记住关于你的信息。可以用 `/wiki remember` 添加。
