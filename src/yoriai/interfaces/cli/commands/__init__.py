"""Commands that need more than one operation's arguments. A module's name is its command's."""
