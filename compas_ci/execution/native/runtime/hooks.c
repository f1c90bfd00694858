/* The functions that instrumented code calls at each block and each comparison. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "trace.h"

#include <execinfo.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define CALLER ((uint64_t)(uintptr_t)__builtin_return_address(0))
#define SLOTS (4 * MOST_BLOCKS)
#define MOST_FILES 1024
#define SITE_SLOTS (1 << 16)
/* A loop compares thousands of values, of which the first few tell as much as all. */
#define MOST_OF_A_SITE 24
#define MOST_CASES 64

static struct trace *trace;
static volatile int wanted;

/* The blocks that this input has run: a hash set in which neighbours share pages. */
static uint64_t seen[SLOTS];
static uint32_t filled[MOST_BLOCKS];

static struct {
  uint8_t count;
  uint8_t last;
} sites[SITE_SLOTS];

static struct file {
  uint64_t start, end, base, inode;
} files[MOST_FILES];
static int file_count;

static int note_file(struct dl_phdr_info *info, size_t size, void *unused) {
  struct stat status;
  (void)size, (void)unused;
  if (stat(info->dlpi_name[0] ? info->dlpi_name : "/proc/self/exe", &status)) return 0;
  for (int at = 0; at < info->dlpi_phnum && file_count < MOST_FILES; at++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[at];
    uint64_t start = info->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
      files[file_count++] = (struct file){start, start + segment->p_memsz, info->dlpi_addr, status.st_ino};
  }
  return 0;
}

static void list_files(void) {
  file_count = 0;
  dl_iterate_phdr(note_file, NULL);
}

static struct file *file_at(uint64_t address) {
  static struct file *last = files;
  if (last->start <= address && address < last->end) return last;
  for (struct file *file = files; file < files + file_count; file++)
    if (file->start <= address && address < file->end) return last = file;
  return NULL;
}

uint64_t compas_place(uint64_t address) {
  if (!file_at(address)) list_files();
  struct file *file = file_at(address);
  return file ? file->inode << 32 | (uint32_t)(address - file->base) : 0;
}

int compas_stack(uint64_t *frames) {
  void *addresses[MOST_FRAMES];
  int count = backtrace(addresses, MOST_FRAMES);
  for (int at = 0; at < count; at++) frames[at] = (uintptr_t)addresses[at];
  return count;
}

struct trace *compas_open(void) {
  trace = mmap(NULL, sizeof *trace, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (trace == MAP_FAILED) return trace = NULL;
  compas_stack(trace->frames); /* The first call loads a library, which a signal handler must not. */
  list_files();
  return trace;
}

void compas_start(int wants) {
  trace->block_count = trace->frame_count = trace->comparison_count = 0;
  trace->steps = 0;
  if (wants & WANTS_OPERANDS) memset(sites, 0, sizeof sites);
  wanted = wants;
}

void compas_stop(void) {
  int is_own = wanted; /* Else this process reads what a dead one has left. */
  wanted = 0;
  if (trace->block_count > MOST_BLOCKS) trace->block_count = MOST_BLOCKS;
  if (trace->comparison_count > MOST_COMPARISONS) trace->comparison_count = MOST_COMPARISONS;
  for (uint32_t at = 0; at < trace->block_count; at++) {
    if (is_own) seen[filled[at]] = 0;
    trace->blocks[at] = compas_place(trace->blocks[at]);
  }
  for (uint32_t at = 0; at < trace->frame_count; at++) trace->frames[at] = compas_place(trace->frames[at]);
  for (uint32_t at = 0; at < trace->comparison_count; at++)
    trace->comparisons[at].site = compas_place(trace->comparisons[at].site);
}

__attribute__((noinline)) static void note_block(uint64_t block, uint32_t slot) {
  for (;; slot = (slot + 1) % SLOTS) {
    if (seen[slot] == block) return;
    if (!seen[slot]) break;
  }
  if (trace->block_count >= MOST_BLOCKS) return;
  uint32_t at = __atomic_fetch_add(&trace->block_count, 1, __ATOMIC_RELAXED);
  if (at >= MOST_BLOCKS) return;
  seen[slot] = block;
  filled[at] = slot;
  trace->blocks[at] = block;
}

/* A parser spends a third of its time here, nearly always on a block that it has run before. */
void __sanitizer_cov_trace_pc(void) {
  if (!(wanted & WANTS_BLOCKS)) return;
  uint64_t block = CALLER;
  uint32_t slot = (block >> 3) % SLOTS;
  trace->steps++;
  if (__builtin_expect(seen[slot] != block, 0)) note_block(block, slot);
}

/* Whether a site may record more. `value` stands for what it compares, so that a repeat is dropped. */
static int has_room(uint64_t site, uint64_t value) {
  uint8_t digest = value * 0x9e3779b97f4a7c15u >> 56;
  __typeof__(&sites[0]) known = &sites[(compas_place(site) >> 2) % SITE_SLOTS];
  if (known->count >= MOST_OF_A_SITE || (known->count && known->last == digest)) return 0;
  known->count++;
  known->last = digest;
  return 1;
}

static struct comparison *next_comparison(void) {
  if (trace->comparison_count >= MOST_COMPARISONS) return NULL;
  uint32_t at = __atomic_fetch_add(&trace->comparison_count, 1, __ATOMIC_RELAXED);
  return at < MOST_COMPARISONS ? &trace->comparisons[at] : NULL;
}

static void record_numbers(uint64_t site, int width, int is_constant, uint64_t first, uint64_t second) {
  struct comparison *entry = first == second ? NULL : next_comparison();
  if (!entry) return;
  *entry = (struct comparison){site, width, is_constant, {8, 8}, {{0}}, {0}};
  memcpy(entry->operands[0], &first, 8);
  memcpy(entry->operands[1], &second, 8);
}

/* Apart from the hooks, which then save no registers when nothing is wanted. */
__attribute__((noinline)) static void compare(uint64_t site, int width, int is_constant, uint64_t first, uint64_t second) {
  if (has_room(site, is_constant ? first : first * 31u + second)) record_numbers(site, width, is_constant, first, second);
}

#define COMPARISON_HOOKS(width, type)                                          \
  void __sanitizer_cov_trace_cmp##width(type first, type second) {             \
    if (wanted & WANTS_OPERANDS) compare(CALLER, width, 0, first, second);     \
  }                                                                            \
  void __sanitizer_cov_trace_const_cmp##width(type constant, type value) {     \
    if (wanted & WANTS_OPERANDS) compare(CALLER, width, 1, value, constant);   \
  }

COMPARISON_HOOKS(1, uint8_t)
COMPARISON_HOOKS(2, uint16_t)
COMPARISON_HOOKS(4, uint32_t)
COMPARISON_HOOKS(8, uint64_t)

/* gcc calls these two. */
void __sanitizer_cov_trace_cmpf(float first, float second) { (void)first, (void)second; }
void __sanitizer_cov_trace_cmpd(double first, double second) { (void)first, (void)second; }

/* `cases` has their number, their width in bits, and then each. */
void __sanitizer_cov_trace_switch(uint64_t value, uint64_t *cases) {
  if (!(wanted & WANTS_OPERANDS) || !has_room(CALLER, value)) return;
  for (uint64_t at = 0; at < cases[0] && at < MOST_CASES; at++)
    record_numbers(CALLER, (cases[1] + 7) / 8, 1, value, cases[2 + at]);
}

/* It calls nothing of the C library, whose functions are the ones that call it. */
static void record_strings(void *site, const void *first, const void *second, size_t limit, int ends_at_zero) {
  const volatile uint8_t *strings[2] = {first, second};
  struct comparison found = {(uintptr_t)site, 0, 0, {0, 0}, {{0}}, {0}};
  uint64_t digest = 0;
  for (int side = 0; side < 2; side++) {
    size_t at = 0;
    for (; at < limit && at < LONGEST_OPERAND && (strings[side][at] || !ends_at_zero); at++)
      digest = digest * 31 + (found.operands[side][at] = strings[side][at]);
    found.lengths[side] = at;
  }
  struct comparison *entry = has_room(found.site, digest) ? next_comparison() : NULL;
  if (entry) *entry = found;
}

/* AddressSanitizer calls these from its versions of the library's functions. */
void __sanitizer_weak_hook_memcmp(void *site, const void *first, const void *second, size_t size, int result) {
  if (wanted & WANTS_OPERANDS && result) record_strings(site, first, second, size, 0);
}

void __sanitizer_weak_hook_strncmp(void *site, const char *first, const char *second, size_t size, int result) {
  if (wanted & WANTS_OPERANDS && result) record_strings(site, first, second, size, 1);
}

void __sanitizer_weak_hook_strcmp(void *site, const char *first, const char *second, int result) {
  __sanitizer_weak_hook_strncmp(site, first, second, LONGEST_OPERAND, result);
}

void __sanitizer_weak_hook_strncasecmp(void *site, const char *first, const char *second, size_t size, int result) {
  __sanitizer_weak_hook_strncmp(site, first, second, size, result);
}

void __sanitizer_weak_hook_strcasecmp(void *site, const char *first, const char *second, int result) {
  __sanitizer_weak_hook_strncmp(site, first, second, LONGEST_OPERAND, result);
}
