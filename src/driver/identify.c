// Which host compiler a command is. What it would run for an empty source tells, even through a wrapper like mpif90.
#include "driver/driver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// make records the compiler that it was given as FC.
static const char *default_host(void) {
  const char *text = read_file(format("%s/cufc/default_host", library_directory()), NULL);
  return text && *text ? substring(text, strcspn(text, "\n")) : "gfortran";
}

const char *host_name(void) {
  const char *host = options.host ? options.host : getenv("CUFC_FC");
  return host && *host ? host : default_host();
}

StringList host_command(void) {
  StringList command = {0};
  PUSH(command, host_name());
  return command;
}

void host_work_in(const char *directory) {
  const char *path = path_of_command(host_name());
  if (path && path[0] != '/') options.host = absolute_path(path);
  if (chdir(directory) != 0) fatal_at(NOWHERE, "cannot work in '%s': %s", directory, strerror(errno));
}

// As "gcc version 12.2.0 (Debian 12.2.0-14)" or "Debian flang-new version 19.1.7 (3)". Vendors change the name.
static void read_version(HostIdentity *identity, const char *line) {
  const char *number = strstr(line, " version ");
  if (identity->banner || !number || line[0] == ' ' || starts_with(line, "Configured with:")) return;
  char *end;
  long major = strtol(number + strlen(" version "), &end, 10);
  if (*end != '.') return;
  host_compiler.major = (int)major;
  host_compiler.minor = (int)strtol(end + 1, NULL, 10);
  identity->banner = line;
}

static bool flang_lacks_real16(const char *intrinsic_modules) {
  const char *kinds = read_file(format("%s/iso_fortran_env_impl.mod", intrinsic_modules), NULL);
  return kinds && strstr(kinds, "::real128=") && !strstr(kinds, "::real128=16_");
}

// Returns whether the line runs the compiler proper.
static bool read_command(HostIdentity *identity, const char *line) {
  StringList words = line[0] == ' ' ? split_words(line) : (StringList){0};
  bool is_flang = words.count > 1 && equal(words.items[1], "-fc1");
  if (!is_flang && !(words.count && strstr(line, "f951"))) return false;
  FOR_EACH(word, words) {
    bool may_change_code = (starts_with(word, "-f") || starts_with(word, "-m")) && !strchr(word, '/');
    if (may_change_code) PUSH(identity->flags, word);
  }
  for (int i = 1; i + 1 < words.count; i++) {
    if (equal(words.items[i], "-I")) PUSH(identity->includes, words.items[i + 1]);
    if (equal(words.items[i], "-fintrinsic-modules-path")) identity->intrinsic_modules = words.items[i + 1];
  }
  host_compiler.family = is_flang ? HOST_FLANG : HOST_GFORTRAN;
  if (is_flang) {
    identity->intrinsic_modules = format("%s/include/flang", directory_of(directory_of(words.items[0])));
    host_compiler.lacks_real16 = flang_lacks_real16(identity->intrinsic_modules);
  }
  return identity->intrinsic_modules;
}

// gcc would translate its banner.
static const char *output_in_english(StringList command, int *status) {
  const char *language = getenv("LANGUAGE");
  language = language ? format("%s", language) : NULL;
  setenv("LANGUAGE", "C", 1);
  const char *output = process_output(command, status);
  language ? setenv("LANGUAGE", language, 1) : unsetenv("LANGUAGE");
  return output;
}

const HostIdentity *host_identity(void) {
  static HostIdentity identity = {.target = ""};
  if (identity.intrinsic_modules) return &identity;
  StringList command = host_command();
  push_all(&command, split_words("-### -fsyntax-only -x f95 /dev/null"));
  int status;
  const char *output = output_in_english(command, &status);
  StringList lines = split_lines(output);
  FOR_EACH(line, lines) {
    read_version(&identity, line);
    if (starts_with(line, "Target: ")) identity.target = line + strlen("Target: ");
    if (!read_command(&identity, line) || !identity.banner) continue;
    identity.key = format("%s for %s with %s", identity.banner, identity.target, join(identity.flags, " "));
    return &identity;
  }
  if (status) fputs(output, stderr);
  fatal_at(NOWHERE, "the host compiler '%s' is not gfortran or flang, and cufc supports no other", host_name());
}

bool host_is_flang(void) {
  host_identity();
  return host_compiler.family == HOST_FLANG;
}

const char *host_title(void) {
  const char *family = host_is_flang() ? "flang" : "gfortran";
  return format("%s %d.%d", family, host_compiler.major, host_compiler.minor);
}
