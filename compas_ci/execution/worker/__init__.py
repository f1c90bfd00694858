"""The worker: the only place where the subject's code runs.

It runs under the user's interpreter (3.10 or newer) and so imports only the standard library and
its own modules. Inputs run in a child process that is watched from outside, so a crash or a hang
costs one input.
"""
