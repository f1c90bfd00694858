"""Native subjects: the kinds of planted faults, traced lines against gcov, and a race with libFuzzer."""
