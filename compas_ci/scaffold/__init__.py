"""What `compas init` guesses about a project, and the files that it starts one with."""
