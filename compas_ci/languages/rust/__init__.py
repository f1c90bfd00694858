"""Rust, as it is written: no macro is expanded."""
