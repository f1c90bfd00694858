"""Plain types that pass between the stages."""
