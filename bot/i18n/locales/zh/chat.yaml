command.wiki: 搜索知识库，或向它提问
taken_as_question: '我把这句话当作了提问，没有做任何更改。如果你想执行命令，请给内容加上引号：`/wiki {name} "…"`'
