lint.nothing: I found nothing to mend.
lint.more: "{count} more are in the console and in `wikibot lint --all`."
lint.suspicious: This passage gives orders to an assistant, so no language model is shown it.
lint.conflict: "These may disagree: {first} against {second}."
lint.broken_link: The link to “{target}” leads to no page.
lint.broken_link.moved: The link to “{target}” leads to no page. Is “{suggestion}” meant?
lint.duplicate: "These pages are near-duplicates: {percent}% of the shorter one is repeated."
lint.stale: "{citations} answers cite this page, which has not changed for {days} days."
lint.orphan: No other page links to this one.
