"""C and C++, as they are written: nothing is included, and no macro is expanded."""
