refused.set_in_file: 配置文件已设置 {name}，且优先于控制台。请在配置文件中修改或删除该项。
refused.shadow: 我正在本频道试运行，暂时不会在这里发消息。
refused.channel_off: 机器人在 {id} 中已关闭。请先将该频道设为影子模式。
refused.no_channel: “{id}”不是频道 ID。格式如 slack:C0123ABCD、discord:123456789 或 telegram:-100123456。
refused.not_your_channel: "{id} 能看到你无权查看的受限来源，须由有权限的管理员来试运行。"
refused.no_history: 无法读取该频道的历史消息：{cause}。你可以改为粘贴问题。
refused.question_count: 共 {count} 个问题。每次请提供 1 到 {most} 个，每行一个。
silent: 我没有足够把握主动回答，所以没有发消息。
help.unasked: 在求助频道或管理员试运行的频道里，没有直接问我的问题我也会保存；试运行时还会保存对这些问题的回复。
