page.deprecated: 已弃用
page.archived: 已归档
page.outdated: 已过时
warning.deprecated: “{title}”自称已弃用，以上内容可能不再适用。
warning.archived: “{title}”自称已归档，以上内容可能不再适用。
warning.outdated: “{title}”自称已过时，以上内容可能不再适用。
status.restart: 以下配置修改需要重启后才会生效：{keys}
