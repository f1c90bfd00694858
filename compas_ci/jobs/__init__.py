"""One short module for each command: it calls the stages in order, and writes the files."""
