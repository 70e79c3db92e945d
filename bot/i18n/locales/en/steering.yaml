page.deprecated: deprecated
page.archived: archived
page.outdated: outdated
warning.deprecated: “{title}” says that it is deprecated, so this may no longer apply.
warning.archived: “{title}” says that it is archived, so this may no longer apply.
warning.outdated: “{title}” says that it is outdated, so this may no longer apply.
status.restart: "These config edits take effect only after a restart: {keys}"
refused.no_section: That page has no such section. It may have been edited just now.
refused.unpinnable: That section has no text, or another on its page has the same headings and text. Pin a different one.
refused.no_pages: No page that you can read is at that path. End a folder's path with a slash.
refused.pin_follow_up: That is a follow-up. Word the question so that it stands alone.
