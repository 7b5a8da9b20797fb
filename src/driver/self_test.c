// A host compiler of a version that we have not tested must pass the checks in self_test/ before it is used.
#include "driver/driver.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define ANNOUNCEMENT "cufc self-test: "

static bool is_tested_version(void) {
  int major = host_compiler.major;
  return host_is_flang() ? major == 19 || major == 22 : major >= 11 && major <= 16;
}

static const char *test_source(const char *name) { return format("%s/cufc/self_test/%s", library_directory(), name); }

static _Noreturn void refuse_host(const char *cause, const char *output) {
  fputs(output, stderr);
  fatal_at(NOWHERE, "the host compiler '%s' is %s, which cufc has not been tested with, and it fails the self-test: %s",
           host_name(), host_title(), cause);
}

static void run_cufc(const char *source, const char *flags, const char *cause_of_failure) {
  StringList command = {0};
  PUSH(command, format("%s/bin/cufc", directory_of(library_directory())));
  PUSH(command, format("--host=%s", host_name()));
  PUSH(command, test_source(source));
  push_all(&command, split_words(format("--no-self-test -O2 %s", flags)));
  int status;
  const char *output = process_output(command, &status);
  if (status) refuse_host(cause_of_failure, output);
}

static const char *last_announcement(const char *output) {
  const char *last = NULL;
  StringList lines = split_lines(output);
  FOR_EACH(line, lines)
    if (starts_with(line, ANNOUNCEMENT)) last = line + strlen(ANNOUNCEMENT);
  return last;
}

// A login node may build for other processors, or lack libraries that the compute nodes have. So a test that could not
// run holds only for the machine where that was so.
static const char *verdict_path(const char *folder, bool has_run) {
  struct utsname machine = {0};
  uname(&machine);
  return has_run ? format("%s/passed", folder) : format("%s/not-run-on-%s", folder, machine.nodename);
}

static bool has_verdict(const char *folder) {
  return access(verdict_path(folder, true), F_OK) == 0 || access(verdict_path(folder, false), F_OK) == 0;
}

// Returns false if the compiler's programs cannot run on this machine.
static bool run_checks(void) {
  int status;
  process_try(split_words("./control"), &status);
  if (status) return false;
  const char *output = process_try(split_words("./checks"), &status), *last = last_announcement(output);
  if (status == -SIGILL) return false;
  if (!last) refuse_host("a program that uses cufc's runtime does not start", output);
  if (status || !equal(last, "passed")) refuse_host(format("cufc assumes that %s", last), "");
  return true;
}

// A failure is not remembered, since its cause may lie outside the compiler and be mended.
static bool test_in_isolation(void *folder) {
  host_work_in(temporary_directory());
  unsetenv("CUFC_RUNNING");
  unsetenv("CUFC_PROFILE");
  setenv("CUFC_DEVICE", "cpu", 1);
  setenv("CUFC_PROTECT", "1", 1);
  run_cufc("control.f90", "-o control", "it cannot build a plain program");
  run_cufc("plain.f90", "-c", "it cannot compile a plain module");
  run_cufc("checks.cuf", "-c", "cufc cannot read its module files, or it rejects the host code that cufc writes");
  run_cufc("main.f90", "checks.o plain.o -o checks", "it cannot read cufc's module files, or link with cufc's runtime");
  bool has_run = run_checks();
  if (!has_run)
    warning_at(NOWHERE,
               "cufc has not been tested with %s, whose programs do not run on this machine; run cufc --doctor "
               "where they do, to finish its self-test",
               host_title());
  if (folder) publish_file(verdict_path(folder, has_run), "", 0);
  return true;
}

static void run_self_test(const char *folder) {
  if (!process_isolate(test_in_isolation, (void *)folder)) exit(1);
}

// A wrapper can change what a compiler does without a sign, so the file that is run counts too.
static const char *verdict_name(void) {
  struct stat program = {0};
  const char *path = path_of_command(host_name());
  if (path) stat(path, &program);
  const char *checks = read_file(test_source("checks.cuf"), NULL);
  const char *key = format(CUFC_VERSION " %s %ju %jd %jd.%ld %s", host_identity()->key, (uintmax_t)program.st_ino,
                           (intmax_t)program.st_size, (intmax_t)program.st_mtim.tv_sec, program.st_mtim.tv_nsec,
                           checks ? checks : "");
  return format("self-test-%016" PRIx64, hash_string(key));
}

void self_test_if_untested(void) {
  if (options.skips_self_test || is_tested_version()) return;
  if (!host_cache_folder(&(CacheEntry){verdict_name(), has_verdict, run_self_test})) run_self_test(NULL);
}
