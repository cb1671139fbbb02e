"""The work behind the commands `export`, `init`, `new` and `test`. Nothing here prints."""
