command.wiki: 搜索知识库，或向它提问
taken_as_question: '我把这句话当作了提问，没有做任何更改。如果你想执行命令，请给内容加上引号：`/wiki {name} "…"`'
shortcut: 询问知识库
working: 正在查阅知识库…
home.recent: 你最近的提问
home.status: 运行状况
home.gaps: 知识缺口
home.help: 帮助
home.refused: 无权访问
home.no_questions: 还没有提问。可以私信我，或在频道里提及我。
home.answered: 已回答
home.abstained: 没有答案
home.unsure: "不确定：{places}"
home.prompt: 你能做什么？
