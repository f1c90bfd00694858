"""Building C, C++ and Rust with the compiler's hooks, running it, and turning addresses into lines."""
