refused.set_in_file: The config file sets {name}, and it wins over the console. Change it there, or take it out.
