page.deprecated: deprecated
page.archived: archived
page.outdated: outdated
warning.deprecated: “{title}” says that it is deprecated, so this may no longer apply.
warning.archived: “{title}” says that it is archived, so this may no longer apply.
warning.outdated: “{title}” says that it is outdated, so this may no longer apply.
status.restart: "These config edits take effect only after a restart: {keys}"
