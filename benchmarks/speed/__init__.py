"""Speed beside Fandango and Atheris. docs/speed.md has the method."""
