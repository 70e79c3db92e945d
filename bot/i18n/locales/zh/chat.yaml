command.wiki: 搜索知识库，或向它提问
