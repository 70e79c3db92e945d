refused.set_in_file: 配置文件已设置 {name}，且优先于控制台。请在配置文件中修改或删除该项。
