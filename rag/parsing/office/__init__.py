"""Word, Excel and PowerPoint files. All three are zips of XML parts: start at package.py."""
