/* What the compiler's hooks record of one input. `records.py` reads the same layouts. */
#ifndef COMPAS_TRACE_H
#define COMPAS_TRACE_H

#include <stddef.h>
#include <stdint.h>

/* One input of a large parser runs some ten thousand different blocks. */
#define MOST_BLOCKS (1 << 18)
#define MOST_FRAMES 256
#define MOST_COMPARISONS (1 << 14)
#define LONGEST_OPERAND 32

enum { WANTS_BLOCKS = 1, WANTS_OPERANDS = 2 };

struct comparison {
  uint64_t site;
  /* Of a number, its width in bytes; 0 for strings. */
  uint8_t width;
  /* The second operand is a constant of the code. */
  uint8_t is_constant;
  uint8_t lengths[2];
  uint8_t operands[2][LONGEST_OPERAND];
  uint8_t padding[4];
};

/* It lies in shared memory, so it outlasts the process that fills it. */
struct trace {
  uint32_t block_count, frame_count, comparison_count;
  /* The blocks that ran, repeats included, and as many as its allocations are worth. */
  uint64_t steps;
  /* Innermost first. */
  uint64_t frames[MOST_FRAMES];
  uint64_t blocks[MOST_BLOCKS];
  struct comparison comparisons[MOST_COMPARISONS];
};

/* Makes the trace. The processes that are forked after this share it. */
struct trace *compas_open(void);
void compas_start(int wants);
/* Ends recording, and replaces each address by its place. */
void compas_stop(void);
/* The inode of the file that holds an address, above 32 bits of the address within that file. */
uint64_t compas_place(uint64_t address);
/* The stack's addresses, innermost first. */
int compas_stack(uint64_t *frames);

#endif
