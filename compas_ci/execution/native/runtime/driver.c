/* The `main` of a fuzzer, in place of libFuzzer's.
 *
 * Given files, it runs the harness on each. Started by `fuzzer.py`, it serves batches: it forks a child for each,
 * watches that child's time and memory, and forks another when one dies. Every input leaves a record in the ledger.
 * What the harness prints goes to two files, and a record says how far they had got.
 *
 * The hooks are part of this object, so that they win over the empty ones of a sanitizer's library.
 */
#include "hooks.c"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define DESCRIPTORS "COMPAS_DRIVER_DESCRIPTORS"
#define STARTS_THREADS "COMPAS_DRIVER_STARTS_THREADS"
/* Memory grows by some tens of megabytes between two looks, at most. */
#define LOOK_MILLISECONDS 10
/* Seconds for a child to say where it is. */
#define GRACE 2.0
/* Seconds. If two looks are further apart, we were held up ourselves. */
#define LONGEST_STEP 0.5
#define LOOP_SAMPLES 40
#define SAMPLE_MICROSECONDS 300
/* A batch ends early when a file has this many bytes, and one input cannot make it eight times as long. */
#define FULL (32 << 20)
/* Beside the wants of `trace.h`. */
#define WANTS_VERDICT 64
#define WANTS_COST 128
/* There is a mark for each four bytes of code. In a larger program, or in several libraries, some blocks share one. */
#define MARKS (1 << 22)
#define BYTES_OF_A_MARK 4
/* A system call takes as long as a short input does, so the records of verdicts are written so many at once. */
#define MOST_HELD 256
#define BYTES_OF_A_STEP 128

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

/* A harness's own mutator may refer to this. Neither is ever called. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most) {
  (void)data, (void)most;
  return size;
}

enum ending { RETURNED, DIED, HUNG, OUT_OF_MEMORY, PUT_OFF, GREEDY };

/* Of a block: an accepted or a refused input has run it; it is part of a changed function. */
enum mark { ACCEPTED = 1, REFUSED = 2, CHANGED = 4 };
/* Of an input: it is the first of its sort to run some block; it runs a changed function. */
enum verdict { IS_NEW = 1, IS_NEAR = 2 };

struct batch {
  uint64_t count, is_isolated, most_hangs, memory, largest_block;
  double timeout, deadline;
  struct input {
    uint64_t start, size, wants;
  } inputs[];
};

/* The blocks, the frames and the comparisons follow it. */
struct record {
  int32_t ending;
  /* What the harness returned, or the status from `waitpid`. */
  int32_t code;
  uint32_t block_count, frame_count, comparison_count;
  /* Of CPU time, for an input that returned. */
  float seconds;
  uint64_t output_end, complaint_end, steps, verdict;
};

static volatile struct progress {
  uint64_t done, ledger_end;
  /* The number of the input that has taken too long, plus one. */
  uint64_t overdue;
  int is_running, is_full, is_greedy;
  uint32_t held_count;
  struct record held[MOST_HELD];
} *progress;

static int requests, replies, batch_file, ledger, output, complaints, marks_file;
static uint8_t *marks;
static int argument_count;
static char **arguments;
static int initializes_late;
static pid_t child;
static int is_copy;
/* Set in a child only. */
static uint64_t largest_block;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static double cpu_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void give_up(const char *what) {
  perror(what);
  _exit(70);
}

static void initialize(void) {
  if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argument_count, &arguments);
  fflush(NULL);
}

/* The copy has the input's exact size, so that a sanitizer sees a read of one byte too many. */
static int call_harness(const void *data, size_t size) {
  uint8_t *copy = malloc(size);
  if (size && !copy) give_up("malloc");
  if (size) memcpy(copy, data, size);
  int result = LLVMFuzzerTestOneInput(copy, size);
  free(copy);
  return result;
}

static void append(const struct iovec *parts, int count) {
  ssize_t written = pwritev(ledger, parts, count, progress->ledger_end);
  if (written < 0) give_up("the ledger");
  progress->ledger_end += written;
}

static void write_held(void) {
  if (progress->held_count) append(&(struct iovec){(void *)progress->held, progress->held_count * sizeof(struct record)}, 1);
  progress->held_count = 0;
}

/* An input that did not return is of no sort, and never new. */
static int verdict_on(enum ending ending, int code) {
  int verdict = 0, sort = ending != RETURNED ? 0 : code == -1 ? REFUSED : ACCEPTED;
  for (uint32_t at = 0; at < trace->block_count; at++) {
    uint8_t *mark = &marks[(uint32_t)trace->blocks[at] / BYTES_OF_A_MARK % MARKS];
    if (*mark & CHANGED) verdict |= IS_NEAR;
    if (!sort || *mark & sort) continue;
    verdict |= IS_NEW;
    *mark |= sort;
  }
  return verdict;
}

/* The verdict stands in for the trace. */
static void hold_verdict(enum ending ending, int code) {
  struct record record = {.ending = ending, .code = code, .output_end = lseek(output, 0, SEEK_CUR), .steps = trace->steps};
  record.verdict = verdict_on(ending, code);
  progress->held[progress->held_count++] = record;
  progress->is_full = record.output_end > FULL;
  if (progress->held_count < MOST_HELD) return;
  write_held();
  progress->is_full |= lseek(complaints, 0, SEEK_CUR) > FULL;
}

static void write_trace(enum ending ending, int code, double seconds) {
  struct record record = {
      ending, code, trace->block_count, trace->frame_count, trace->comparison_count, seconds,
      lseek(output, 0, SEEK_CUR), lseek(complaints, 0, SEEK_CUR),
  };
  struct iovec parts[] = {
      {&record, sizeof record},
      {trace->blocks, record.block_count * sizeof *trace->blocks},
      {trace->frames, record.frame_count * sizeof *trace->frames},
      {trace->comparisons, record.comparison_count * sizeof *trace->comparisons},
  };
  append(parts, 4);
  progress->is_full = progress->ledger_end > FULL || record.output_end > FULL || record.complaint_end > FULL;
}

static void write_record(const struct batch *batch, enum ending ending, int code, double seconds) {
  if (batch->inputs[progress->done].wants & WANTS_VERDICT) hold_verdict(ending, code);
  else write_trace(ending, code, seconds);
  progress->done++;
}

/* ---- The child ---- */

/* AddressSanitizer calls this. It fills and poisons what it hands out, so a large block takes as long as many steps. */
void __sanitizer_malloc_hook(const volatile void *start, size_t size) {
  (void)start;
  if (largest_block && size > largest_block && progress->is_running && !is_copy) {
    progress->is_greedy = 1;
    _exit(0);
  }
  if (wanted & WANTS_BLOCKS) trace->steps += size / BYTES_OF_A_STEP;
}

static void note_stack(void) {
  if (getpid() == child && progress->is_running && !trace->frame_count)
    trace->frame_count = compas_stack(trace->frames);
}

static void on_fault(int number) {
  note_stack();
  signal(number, SIG_DFL);
  raise(number);
}

/* Finds the loop: the deepest call that stays on the stack over many samples. */
static void on_overdue(int number) {
  static uint64_t first[MOST_FRAMES], sampled_input;
  static int depth, steady, samples;
  uint64_t stack[MOST_FRAMES];
  (void)number;
  if (progress->overdue != progress->done + 1 || !progress->is_running) return; /* It ended after all. */
  if (sampled_input != progress->overdue) {
    sampled_input = progress->overdue;
    steady = depth = compas_stack(first);
    samples = 0;
  }
  int count = compas_stack(stack), same = 0;
  while (same < steady && same < count && stack[count - 1 - same] == first[depth - 1 - same]) same++;
  steady = same;
  if (++samples < LOOP_SAMPLES) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, SAMPLE_MICROSECONDS}}, NULL);
    return;
  }
  /* The first address that differs is still in the function that the steady ones have called. */
  trace->frame_count = steady < depth ? steady + 1 : depth;
  memcpy(trace->frames, first + depth - trace->frame_count, trace->frame_count * sizeof *first);
  _exit(0);
}

/* A sanitizer keeps the signals that it handles: it reports, and then aborts. */
static void catch_signals(void) {
  static char spare_stack[1 << 18];
  static const int faults[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
  struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, old;
  sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
  for (size_t at = 0; at < sizeof faults / sizeof *faults; at++)
    if (!sigaction(faults[at], NULL, &old) && old.sa_handler == SIG_DFL) sigaction(faults[at], &action, NULL);
  action = (struct sigaction){.sa_handler = on_overdue, .sa_flags = SA_RESTART};
  sigaction(SIGALRM, &action, NULL);
  signal(SIGXFSZ, SIG_IGN);
  atexit(note_stack);
}

static void note_copy(void) { is_copy = 1; }

static void run_inputs(const struct batch *batch) {
  child = getpid();
  largest_block = batch->largest_block;
  pthread_atfork(NULL, NULL, note_copy);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  close(requests);
  close(replies);
  if (initializes_late) {
    off_t before = lseek(output, 0, SEEK_CUR);
    initialize();
    lseek(output, before, SEEK_SET);
  }
  do {
    const struct input *input = &batch->inputs[progress->done];
    compas_start(input->wants);
    progress->is_running = 1;
    double began = input->wants & WANTS_COST ? cpu_time() : 0;
    int result = call_harness((const char *)batch + input->start, input->size);
    double seconds = input->wants & WANTS_COST ? cpu_time() - began : 0;
    if (is_copy) _exit(0); /* The harness forked. */
    if (result == -1 && input->wants & WANTS_VERDICT) __fpurge(stdout); /* Nobody asks why. */
    fflush(stdout);
    progress->is_running = 0;
    compas_stop();
    write_record(batch, RETURNED, result, seconds);
  } while (progress->done < batch->count && !batch->is_isolated && !progress->is_full && now() < batch->deadline);
  _exit(0);
}

/* ---- The server ---- */

struct usage {
  int is_asleep;
  long threads;
  double seconds;
  uint64_t memory;
};

static struct usage usage_of(pid_t pid) {
  char text[1024] = "", state = 'R';
  unsigned long user = 0, system = 0;
  long threads = 1, pages = 0;
  snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
  int file = open(text, O_RDONLY);
  ssize_t size = read(file, text, sizeof text - 1);
  close(file);
  text[size > 0 ? size : 0] = 0;
  const char *fields = strrchr(text, ')');
  if (fields)
    sscanf(fields, ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %lu %lu %*s %*s %*s %*s %ld %*s %*s %*s %ld", &state,
           &user, &system, &threads, &pages);
  double seconds = (double)(user + system) / sysconf(_SC_CLK_TCK);
  return (struct usage){state == 'S' || state == 'T', threads, seconds, (uint64_t)pages * sysconf(_SC_PAGESIZE)};
}

/* Waits for the child, and says why we ended it, if we did. Waiting for a core does not count as time. */
static enum ending watch(const struct batch *batch, pid_t pid, int alive, uint64_t ceiling, int *status) {
  struct pollfd watched[] = {{requests, POLLIN, 0}, {alive, POLLIN, 0}};
  enum ending ending = DIED;
  uint64_t timed = UINT64_MAX;
  double spent = 0, worked = 0, looked = now(), limit = batch->timeout;
  for (;;) {
    poll(watched, 2, LOOK_MILLISECONDS);
    if (watched[0].revents) _exit(0); /* No request comes while one runs: whoever asked is gone. */
    if (watched[1].revents && !progress->is_running) return waitpid(pid, status, 0), ending;
    if (waitpid(pid, status, WNOHANG)) return ending;
    if (watched[1].revents) usleep(200); /* It is dying, or has closed our pipe. */
    struct usage usage = usage_of(pid);
    double step = now() - looked;
    looked += step;
    if (timed != progress->done) {
      timed = progress->done;
      spent = 0;
      limit = batch->timeout;
      if (ending == HUNG) ending = DIED;
    } else if (usage.is_asleep) {
      spent += step < LONGEST_STEP ? step : LONGEST_STEP;
    } else {
      spent += usage.seconds - worked;
    }
    worked = usage.seconds;
    if (ending != OUT_OF_MEMORY && usage.memory > ceiling) {
      ending = OUT_OF_MEMORY;
      limit = spent + GRACE;
      kill(pid, SIGABRT);
    } else if (spent > limit && ending == DIED) {
      ending = HUNG;
      limit = spent + GRACE;
      progress->overdue = timed + 1;
      kill(pid, SIGALRM);
    } else if (spent > limit) {
      kill(pid, SIGKILL);
    }
  }
}

/* Runs inputs until the child ends. Returns whether the last of them hung. */
static int run_child(const struct batch *batch, uint64_t ceiling) {
  uint64_t first = progress->done;
  int alive[2], status = 0;
  if (pipe2(alive, O_CLOEXEC)) give_up("pipe");
  progress->overdue = progress->is_running = progress->is_greedy = 0;
  compas_start(0);
  pid_t pid = fork();
  if (pid < 0) give_up("fork");
  if (!pid) run_inputs(batch);
  close(alive[1]);
  enum ending ending = watch(batch, pid, alive[0], ceiling, &status);
  close(alive[0]);
  if (progress->done > first && !progress->is_running) return 0;
  /* Earlier inputs may have used the memory, so this one starts the next child. */
  if (ending == OUT_OF_MEMORY && progress->done > first) {
    struct record skipped = {PUT_OFF, 0, 0, 0, 0, 0, lseek(output, 0, SEEK_CUR), lseek(complaints, 0, SEEK_CUR)};
    write_held();
    append(&(struct iovec){&skipped, sizeof skipped}, 1);
    return 0;
  }
  if (ending == HUNG && (progress->overdue != progress->done + 1 || (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)))
    ending = DIED;
  if (progress->is_greedy) ending = GREEDY;
  if (progress->is_running) compas_stop();
  write_record(batch, ending, status, 0);
  return ending == HUNG;
}

/* A request is the size of the batch file, and a reply that of the ledger. */
static void serve(void) {
  uint64_t size = 0, own_memory = usage_of(getpid()).memory;
  while (write(replies, &size, sizeof size) == sizeof size && read(requests, &size, sizeof size) == sizeof size && size) {
    struct batch *batch = mmap(NULL, size, PROT_READ, MAP_SHARED, batch_file, 0);
    if (batch == MAP_FAILED) give_up("the batch");
    *progress = (struct progress){0};
    uint64_t hangs = 0;
    while (progress->done < batch->count && hangs < batch->most_hangs && !progress->is_full && now() < batch->deadline)
      hangs += run_child(batch, own_memory + batch->memory);
    write_held();
    munmap(batch, size);
    size = progress->ledger_end;
  }
}

static int run_files(void) {
  initialize();
  for (int at = 1; at < argument_count; at++) {
    struct stat status;
    if (arguments[at][0] == '-') continue; /* An option for libFuzzer. */
    int file = open(arguments[at], O_RDONLY);
    if (file < 0 || fstat(file, &status)) give_up(arguments[at]);
    void *data = status.st_size ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
    if (data == MAP_FAILED) give_up(arguments[at]);
    if (call_harness(data, status.st_size) == -1) fprintf(stderr, "%s: refused\n", arguments[at]);
    close(file);
  }
  return 0;
}

int main(int argc, char **argv) {
  const char *descriptors = getenv(DESCRIPTORS);
  argument_count = argc;
  arguments = argv;
  if (!descriptors) return run_files();
  if (sscanf(descriptors, "%d %d %d %d %d %d %d", &requests, &replies, &batch_file, &ledger, &output, &complaints,
             &marks_file) != 7)
    give_up(DESCRIPTORS);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){8 * FULL, 8 * FULL});
  initializes_late = getenv(STARTS_THREADS) != NULL;
  if (!initializes_late) initialize();
  /* A fork would lack those threads, so we start over, and leave it to each child. */
  if (!initializes_late && usage_of(getpid()).threads > 1 && !setenv(STARTS_THREADS, "1", 1))
    execv("/proc/self/exe", argv);
  progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  marks = mmap(NULL, MARKS, PROT_READ | PROT_WRITE, MAP_SHARED, marks_file, 0);
  if (progress == MAP_FAILED || marks == MAP_FAILED || !compas_open()) give_up("mmap");
  catch_signals();
  serve();
  _exit(0);
}
