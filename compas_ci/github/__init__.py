"""The GitHub Action's logic: events, comments and refresh commits (see docs/action.md)."""
