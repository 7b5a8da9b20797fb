// Ties staged buffers to MPI's requests, and moves their data when a request starts or completes.
#include "runtime/mpi/staging.h"
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// Operations that finish at once may all be given one request, so an entry is a list.
static void *_Atomic by_request;
static Message *_Atomic abandoned; // sends that the program freed while MPI may still be reading
static _Atomic bool has_direct_persistent;

static int compare_requests(const void *first, const void *second) {
  Handle a = ((const Message *)first)->request, b = ((const Message *)second)->request;
  return a < b ? -1 : a > b;
}

static void put_back(Message *message) {
  pthread_mutex_lock(&lock);
  void *tree = by_request;
  Message **entry = tsearch(message, &tree, compare_requests);
  if (!entry) die(NULL, "out of host memory");
  message->next = *entry == message ? NULL : *entry;
  *entry = message;
  by_request = tree;
  pthread_mutex_unlock(&lock);
}

// A message is out of the table during a call, since MPI may give its request to another thread before we return.
static Message *take(Handle request) {
  pthread_mutex_lock(&lock);
  void *tree = by_request;
  Message **entry = tfind(&(Message){.request = request}, &tree, compare_requests), *list = entry ? *entry : NULL;
  if (list) tdelete(list, &tree, compare_requests);
  by_request = tree;
  pthread_mutex_unlock(&lock);
  return list;
}

static void abandon(Message *message) {
  pthread_mutex_lock(&lock);
  message->next = abandoned;
  abandoned = message;
  pthread_mutex_unlock(&lock);
}

static void reap_abandoned(bool for_good) {
  if (!abandoned) return;
  pthread_mutex_lock(&lock);
  Message *message = abandoned;
  abandoned = NULL;
  pthread_mutex_unlock(&lock);
  for (Message *next; message; message = next) {
    next = message->next;
    _Alignas(16) char status[MOST_STATUS_BYTES];
    int done = 0;
    mpi.Test(&message->request, &done, status);
    if ((done || for_good) && message->request != mpi.null_request) mpi.Request_free(&message->request);
    if (done)
      free_message(message);
    else
      abandon(message);
  }
}

void keep_message(Message *message) {
  put_back(message);
  reap_abandoned(false);
}

static const Block *being_released; // under the lock; twalk passes no argument, and twalk_r needs glibc 2.30

static void mark_released(const void *node, VISIT visit, int depth) {
  (void)depth;
  const Block *block = being_released;
  if (visit != postorder && visit != leaf) return;
  for (Message *message = *(Message *const *)node; message; message = message->next)
    for (Buffer *buffer = message->buffers; buffer < message->buffers + 2; buffer++)
      buffer->released |= buffer->address >= block->start && buffer->address < block->end;
}

void mpi_note_release(const Block *block) {
  if (!by_request) return;
  pthread_mutex_lock(&lock);
  being_released = block;
  twalk(by_request, mark_released);
  pthread_mutex_unlock(&lock);
}

// The requests of one call.
typedef struct {
  Call *call;
  int count;
  void *handles;
  Message **messages; // for each, null unless it is staged
  Message *finished;
} Requests;

static void complete(Requests *requests, int index, const void *status) {
  Message *message = requests->messages[index];
  requests->messages[index] = NULL;
  for (Message *next; message; message = next) {
    next = message->next;
    if (message->active) start_writing(message, status);
    message->active = false;
    Message **list = message->persistent || requests->call->routine->family == INSPECT ? &requests->messages[index]
                                                                                       : &requests->finished;
    message->next = *list;
    *list = message;
  }
}

static int *output(Call *call, char letter) {
  const Word *argument = find_argument(call, letter);
  return argument ? as_pointer(*argument) : NULL;
}

// After an error, a request has completed if MPI has released it. An index of MPI_UNDEFINED is negative.
static void note_completions(Requests *requests, const char *statuses, int error) {
  Call *call = requests->call;
  const int *flag = output(call, 'f'), *index = output(call, 'i'), *done = output(call, 'k');
  if (flag && !*flag && !error) return;
  int count = done ? (int)smaller(*done, requests->count) : index ? 1 : requests->count;
  for (int i = 0; i < count; i++) {
    int which = done ? output(call, 'I')[i] : index ? *index : i;
    if (which < 0 || which >= requests->count || !requests->messages[which]) continue;
    if (!error || handle_at(requests->handles, which) != requests->messages[which]->request)
      complete(requests, which, statuses + i * mpi.status_size);
  }
}

static int run_completion(Requests *requests) {
  Word *statuses = find_argument(requests->call, 'x');
  char *own = is_sentinel(*statuses) ? must_allocate(requests->count * mpi.status_size) : NULL;
  if (own) *statuses = (Word)own;
  int error = forward(requests->call);
  note_completions(requests, as_pointer(*statuses), error);
  finish_copies(requests->call->routine);
  free(own);
  return error;
}

static int run_start(Requests *requests) {
  for (int i = 0; i < requests->count; i++) {
    Message *message = requests->messages[i];
    if (!message) continue;
    start_reading(message);
    message->active = true;
  }
  finish_copies(requests->call->routine);
  return forward(requests->call);
}

static int run_free(Requests *requests) {
  Message *message = requests->messages[0];
  requests->messages[0] = message->next;
  if (!message->active) {
    message->next = NULL;
    requests->finished = message;
    return forward(requests->call);
  }
  if (message->buffers[0].written || message->buffers[1].written) {
    _Alignas(16) char status[MOST_STATUS_BYTES] = {0};
    int done = 0;
    mpi.Request_get_status(message->request, &done, status);
    if (!done) refuse_call(requests->call->routine, "the request of an unfinished receive into a device buffer");
    start_writing(message, status);
    finish_copies(message->routine);
  }
  set_handle(requests->handles, 0, mpi.null_request);
  abandon(message);
  return 0;
}

void note_direct_persistent_request(void) { has_direct_persistent = true; }

int handle_requests(Call *call) {
  Family family = call->routine->family;
  if (family == START && has_direct_persistent) await_default_stream(call->routine);
  if (family == FINALIZE) reap_abandoned(true);
  if (family == FINALIZE || !by_request) return forward(call);
  Word *count = find_argument(call, 'n'), *by_value = find_argument(call, 'h');
  Requests requests = {call, count ? (int)*count : 1,
                       .handles = by_value ? by_value : as_pointer(*find_argument(call, 'q'))};
  if (requests.count < 1 || !requests.handles) return forward(call);
  requests.messages = must_allocate(requests.count * sizeof(Message *));
  bool staged = false;
  for (int i = 0; i < requests.count; i++)
    staged |= (requests.messages[i] = take(handle_at(requests.handles, i))) != NULL;
  int error = !staged           ? forward(call)
              : family == START ? run_start(&requests)
              : family == FREE  ? run_free(&requests)
                                : run_completion(&requests);
  for (int i = 0; i < requests.count; i++)
    for (Message *message = requests.messages[i], *next; message; message = next) {
      next = message->next;
      put_back(message);
    }
  for (Message *message = requests.finished, *next; message; message = next) {
    next = message->next;
    free_message(message);
  }
  free(requests.messages);
  return error;
}
