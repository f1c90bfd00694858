"""Where a subject's inputs come from: its spec and its samples."""
