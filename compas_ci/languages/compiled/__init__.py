"""What C, C++ and Rust share: a file is tokens, and each token belongs to exactly one statement."""
