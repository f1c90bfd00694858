"""Faults in h11, aiosmtpd and html.parser that take several messages, or a cut: `python -m benchmarks.protocols`."""
