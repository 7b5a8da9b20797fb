// Child processes and temporary files, and seeing that none outlives cufc.
#include "driver/driver.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_SIZE = 1 << 29 }; // the compiler recurses over expressions; only the pages that it touches are real
enum { CANNOT_EXECUTE = 126 }; // as a shell has it

// The main thread only waits for a signal and then cleans up, so the lock guards what it reads.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
typedef struct {
  pid_t id; // 0 once waited for
  const char *name;
} Child;
static VEC(Child) children;
static const char *scratch;
static StringList unfinished_outputs;
static int (*supervised)(void);

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

static void stop_child(pid_t child) {
  if (kill(child, SIGTERM) == 0) waitpid(child, NULL, 0);
}

// gfortran and cc pass no signal on, so their own tools would live to write files. Those are now our children.
static void stop_orphans(void) {
  char path[64], first[16];
  snprintf(path, sizeof path, "/proc/self/task/%d/children", (int)getpid());
  for (long previous = 0, orphan;; previous = orphan) {
    int list = open(path, O_RDONLY);
    if (list < 0) return;
    ssize_t length = read(list, first, sizeof first - 1);
    close(list);
    first[length > 0 ? length : 0] = '\0';
    orphan = strtol(first, NULL, 10);
    if (orphan <= 0 || orphan == previous) return;
    stop_child((pid_t)orphan);
  }
}

// Keeps the lock: nothing may be started or written afterwards.
// After a crash it is a last try, from the signal's handler.
// NOLINTBEGIN(bugprone-signal-handler)
static void clean_up(void) {
  pthread_mutex_lock(&lock);
  bool was_running = false;
  FOR_EACH(child, children) {
    if (child.id) stop_child(child.id);
    was_running |= child.id != 0;
  }
  children.count = 0;
  if (was_running) stop_orphans(); // otherwise they are servers, such as a compiler cache's
  if (scratch) nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  struct stat status;
  FOR_EACH(path, unfinished_outputs)
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode)) unlink(path);
}
// NOLINTEND(bugprone-signal-handler)

void remove_on_failure(const char *path) {
  pthread_mutex_lock(&lock);
  if (path) PUSH(unfinished_outputs, path);
  pthread_mutex_unlock(&lock);
}

void keep_output(const char *path) {
  pthread_mutex_lock(&lock);
  FOR_EACH(unfinished, unfinished_outputs)
    if (!path || equal(path, unfinished)) unfinished_outputs.items[unfinished_index] = "";
  pthread_mutex_unlock(&lock);
}

static void *run_supervised(void *unused) {
  (void)unused;
#ifndef CUFC_ADDRESS_SANITIZER
  static char signal_stack[1 << 18]; // for when the other has run out
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
#endif
  int status = supervised();
  if (fflush(stdout) != 0 || ferror(stdout)) fatal_at(NOWHERE, "cannot write the output: %s", strerror(errno));
  if (status == 0) keep_output(NULL);
  exit(status);
}

__attribute__((unused)) static void report_crash(int number) {
  static const char message[] =
      "cufc: error: cufc has crashed, which is a fault of its own; please report it with the source\n";
  (void)number;
  if (write(STDERR_FILENO, message, sizeof message - 1) >= 0) clean_up();
  _exit(1);
}

void process_supervise(int (*work)(void)) {
  static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
  sigset_t signals;
  sigemptyset(&signals);
  for (int i = 0; i < COUNT_OF(fatal_signals); i++) {
    struct sigaction action;
    if (sigaction(fatal_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&signals, fatal_signals[i]);
  }
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  atexit(clean_up);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGXFSZ, SIG_IGN); // a write then fails as on a full disk
  signal(SIGCHLD, SIG_DFL); // if our parent ignores it, children leave no status
#ifndef CUFC_ADDRESS_SANITIZER
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
  for (int i = 0; i < COUNT_OF(crashes); i++)
    sigaction(crashes[i], &(struct sigaction){.sa_handler = report_crash, .sa_flags = SA_ONSTACK}, NULL);
#endif

  supervised = work;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  pthread_t thread;
  int problem = pthread_create(&thread, &attributes, run_supervised, NULL);
  if (problem) fatal_at(NOWHERE, "cannot start a thread: %s", strerror(problem));

  int number = SIGTERM;
  sigwait(&signals, &number);
  clean_up();
  pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
  raise(number);
  _exit(1);
}

const char *absolute_path(const char *path) {
  char *here = path[0] == '/' ? NULL : get_current_dir_name();
  const char *absolute = here ? format("%s/%s", here, path) : path;
  free(here);
  return absolute;
}

const char *temporary_parent(void) {
  static const char *parent;
  if (parent) return parent;
  const char *given = getenv("TMPDIR");
  parent = given && *given ? absolute_path(given) : "/tmp";
  return parent;
}

const char *temporary_directory(void) {
  static int count;
  pthread_mutex_lock(&lock);
  if (!scratch) {
    const char *parent = temporary_parent();
    scratch = mkdtemp(format("%s/cufc-XXXXXX", parent));
    if (!scratch) fatal_at(NOWHERE, "cannot make a directory in '%s': %s", parent, strerror(errno));
    setenv("TMPDIR", scratch, 1); // so that what an interrupted child leaves goes too
  }
  const char *path = format("%s/%d", scratch, count++);
  if (mkdir(path, 0700) != 0) fatal_at(NOWHERE, "cannot make '%s': %s", path, strerror(errno));
  pthread_mutex_unlock(&lock);
  return path;
}

void write_file(const char *path, const char *data, size_t size) {
  pthread_mutex_lock(&lock);
  FILE *file = fopen(path, "wb");
  pthread_mutex_unlock(&lock);
  if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
    fatal_at(NOWHERE, "cannot write '%s': %s", path, strerror(errno));
}

void write_text(const char *path, const char *text) { write_file(path, text, strlen(text)); }

StringList files_in(const char *directory, const char *suffix) {
  StringList paths = {0};
  struct dirent **entries = NULL;
  int count = scandir(directory, &entries, NULL, alphasort);
  for (int i = 0; i < count; i++) {
    if (equal(suffix_of(entries[i]->d_name), suffix)) PUSH(paths, format("%s/%s", directory, entries[i]->d_name));
    free(entries[i]);
  }
  free((void *)entries);
  return paths;
}

// The child's output goes to the descriptor `output`, unless that is negative. Returns 0 if it may fail, and has.
static pid_t spawn(StringList command, int output, bool may_fail) {
  if (options.verbose) fprintf(stderr, "%s\n", join(command, " "));
  fflush(stdout);
  char **arguments = NEW_ARRAY(char *, command.count + 1);
  FOR_EACH(word, command) arguments[word_index] = (char *)word;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output >= 0) {
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  pid_t child;
  pthread_mutex_lock(&lock);
  int problem = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments, environ);
  if (problem && !may_fail) fatal_at(NOWHERE, "cannot run '%s': %s", command.items[0], strerror(problem));
  if (!problem) PUSH(children, (Child){child, command.items[0]});
  pthread_mutex_unlock(&lock);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (output >= 0) close(output);
  return problem ? 0 : child;
}

pid_t process_start(StringList command, const char *log) {
  pthread_mutex_lock(&lock);
  int output = log ? open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : -1;
  pthread_mutex_unlock(&lock);
  if (log && output < 0) fatal_at(NOWHERE, "cannot write '%s': %s", log, strerror(errno));
  return spawn(command, output, false);
}

static int wait_for(pid_t child, bool may_fail) {
  // The child stays a zombie until it is off the list, so that clean_up never signals a reused number.
  siginfo_t ending = {0};
  bool ended = waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT) == 0;
  pthread_mutex_lock(&lock);
  waitpid(child, NULL, 0);
  Child *entry = children.items;
  while (entry->id != child) entry++;
  entry->id = 0;
  pthread_mutex_unlock(&lock);
  if (ended && ending.si_code == CLD_EXITED) return ending.si_status;
  if (ending.si_status == SIGINT) exit(1);
  if (may_fail) return -ending.si_status;
  fatal_at(NOWHERE, "'%s' was stopped by a signal: %s", entry->name, strsignal(ending.si_status));
}

int process_wait(pid_t child) { return wait_for(child, false); }

static struct {
  bool (*job)(void *);
  void *argument;
} isolated;

static int run_isolated(void) { return isolated.job(isolated.argument) ? 0 : 1; }

bool process_isolate(bool (*job)(void *), void *argument) {
  const char *directory = temporary_directory();
  fflush(stdout);
  pthread_mutex_lock(&lock);
  pid_t child = fork();
  if (child < 0) fatal_at(NOWHERE, "cannot start a process: %s", strerror(errno));
  if (child) {
    PUSH(children, (Child){child, "cufc"});
    pthread_mutex_unlock(&lock);
    return process_wait(child) == 0;
  }
  lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  children.count = 0;
  scratch = format("%s/job", directory);
  mkdir(scratch, 0700);
  unfinished_outputs.count = 0;
  isolated = (__typeof__(isolated)){job, argument};
  process_supervise(run_isolated);
}

int process_run(StringList command) { return process_wait(process_start(command, NULL)); }

// Through a pipe, so that a full disk cannot pass for silence.
static const char *output_of(StringList command, int *status, bool may_fail) {
  temporary_directory(); // the child's TMPDIR
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fatal_at(NOWHERE, "cannot make a pipe: %s", strerror(errno));
  pid_t child = spawn(command, ends[1], may_fail);
  Text text = {0};
  char block[1 << 12];
  for (ssize_t length; (length = read(ends[0], block, sizeof block)) > 0;) text_append(&text, block, (size_t)length);
  close(ends[0]);
  *status = child ? wait_for(child, may_fail) : CANNOT_EXECUTE;
  return text_string(&text);
}

const char *process_output(StringList command, int *status) { return output_of(command, status, false); }
const char *process_try(StringList command, int *status) { return output_of(command, status, true); }

const char *path_of_command(const char *name) {
  if (strchr(name, '/')) return access(name, X_OK) == 0 ? name : NULL;
  const char *directories = getenv("PATH");
  char *rest = format("%s", directories && *directories ? directories : "/usr/bin:/bin");
  for (const char *directory; (directory = strsep(&rest, ":"));) {
    const char *path = format("%s/%s", *directory ? directory : ".", name);
    if (access(path, X_OK) == 0) return path;
  }
  return NULL;
}
