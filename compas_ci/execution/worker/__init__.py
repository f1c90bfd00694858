"""The worker: the only place where the subject's code runs.

It runs under the user's interpreter (3.10 or newer) and so imports only the standard library and
its own modules. It loads the harness once and forks for every batch, so a crash or a hang costs
one input and each batch starts from the same state.
"""
