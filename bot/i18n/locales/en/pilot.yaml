refused.set_in_file: The config file sets {name}, and it wins over the console. Change it there, or take it out.
refused.shadow: I'm being tried out in this channel, and post nothing in it yet.
refused.channel_off: The bot is switched off in {id}. Put the channel in shadow first.
refused.no_channel: "“{id}” is no channel's id. Write it like slack:C0123ABCD, discord:123456789 or telegram:-100123456."
refused.not_your_channel: "{id} can see a restricted source that you cannot, so an admin who can must run its pilot."
refused.no_history: "The channel's history cannot be read: {cause}. You can paste its questions instead."
refused.question_count: That makes {count} questions. Give between 1 and {most} at a time, one on each line.
silent: I posted nothing, as I was not sure enough to answer unasked.
help.unasked: In a help channel, or one where admins are trying me out, I also keep questions that were not put to me, and in a trial the replies to them.
