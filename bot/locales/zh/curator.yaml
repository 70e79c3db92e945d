lint.nothing: 没有发现需要修改的地方。
lint.more: 另有 {count} 项，可在控制台或用 `wikibot lint --all` 查看。
lint.suspicious: 这段文字在向助手下指令，因此不会交给语言模型。
lint.conflict: 这两处可能矛盾：{first} 与 {second}。
lint.broken_link: 链接“{target}”没有对应的页面。
lint.broken_link.moved: 链接“{target}”没有对应的页面。是否应为“{suggestion}”？
lint.duplicate: 这些页面几乎重复：较短一页有 {percent}% 的内容相同。
lint.stale: 有 {citations} 条回答引用了此页，但它已有 {days} 天没有更新。
lint.orphan: 没有其他页面链接到此页。
