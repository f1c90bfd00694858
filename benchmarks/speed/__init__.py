"""Speed beside Fandango and Atheris. docs/figures.md has the method."""
