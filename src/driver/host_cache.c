// The user's cache of what has been built for, or learnt about, each host compiler. Many compilations may share it at
// once, on several machines.
#include "driver/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

StringList host_cache_roots(void) {
  const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  StringList roots = {0};
  if (caches && caches[0] == '/')
    PUSH(roots, format("%s/cufc/hosts", caches));
  else if (home && home[0] == '/')
    PUSH(roots, format("%s/.cache/cufc/hosts", home));
  PUSH(roots, format("%s/cufc-hosts-%d", temporary_parent(), (int)geteuid())); // batch jobs may have no home to write
  return roots;
}

// Whoever can write there chooses code that programs are linked with.
static bool is_private(const char *folder) {
  struct stat status;
  return lstat(folder, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static void make_folders(const char *path) {
  if (mkdir(path, 0700) == 0 || errno != ENOENT) return;
  make_folders(directory_of(path));
  mkdir(path, 0700);
}

// Returns false if the folder cannot be written.
static bool fill_once(const char *folder, const CacheEntry *entry) {
  make_folders(folder);
  int lock = open(format("%s/lock", folder), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (lock < 0) return false;
  bool is_writable = access(folder, W_OK) == 0;
  flock(lock, LOCK_EX); // only saves work, so a file system without locks does no harm
  if (is_writable && !entry->is_filled(folder)) entry->fill(folder);
  close(lock);
  return is_writable;
}

const char *host_cache_folder(const CacheEntry *entry) {
  StringList roots = host_cache_roots();
  FOR_EACH(root, roots) {
    const char *folder = format("%s/%s", root, entry->name);
    make_folders(root);
    if (is_private(root) && (entry->is_filled(folder) || fill_once(folder, entry))) return folder;
  }
  return NULL;
}

void publish_file(const char *path, const char *bytes, size_t size) {
  size_t old_size;
  const char *old = read_file(path, &old_size);
  if (old && old_size == size && memcmp(old, bytes, size) == 0) return;
  char *draft = format("%s.XXXXXX", path);
  int file = mkostemp(draft, O_CLOEXEC);
  if (file < 0) fatal_at(NOWHERE, "cannot write '%s': %s", path, strerror(errno));
  remove_on_failure(draft);
  write_file(draft, bytes, size);
  if (fchmod(file, 0644) != 0 || close(file) != 0 || rename(draft, path) != 0)
    fatal_at(NOWHERE, "cannot write '%s': %s", path, strerror(errno));
}
