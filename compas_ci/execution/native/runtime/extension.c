/* The hooks as a library, and what a Python worker calls in it. `worker/hooks.py` is the other end. */
#include "hooks.c"

#include <signal.h>
#include <stdlib.h>

static const int faults[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};

/* Only the dying process knows which modules it has loaded, so it turns the addresses into places itself. */
static void on_fault(int number) {
  if (!trace->frame_count) {
    if (!wanted) trace->block_count = trace->comparison_count = 0; /* They are an earlier input's. */
    trace->frame_count = compas_stack(trace->frames);
    compas_stop();
  }
  signal(number, SIG_DFL);
  raise(number);
}

/* A sanitizer keeps the signals that it handles: it reports, and then aborts. */
int compas_attach(void) {
  struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, old;
  if (!compas_open()) return 0;
  for (size_t at = 0; at < sizeof faults / sizeof *faults; at++)
    if (!sigaction(faults[at], NULL, &old) && old.sa_handler == SIG_DFL) sigaction(faults[at], &action, NULL);
  return 1;
}

/* Each gives the size of a part of the trace, and leaves its address in `start`. */
size_t compas_blocks(void **start) {
  *start = trace->blocks;
  return trace->block_count * sizeof *trace->blocks;
}

size_t compas_frames(void **start) {
  *start = trace->frames;
  return trace->frame_count * sizeof *trace->frames;
}

size_t compas_comparisons(void **start) {
  *start = trace->comparisons;
  return trace->comparison_count * sizeof *trace->comparisons;
}
