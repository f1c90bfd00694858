"""What runs in a worker, under the project's own interpreter, while `compas init` tries entry points."""
