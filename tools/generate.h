// What the two halves of the module generator share.
#ifndef CUFC_TOOLS_GENERATE_H
#define CUFC_TOOLS_GENERATE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARTS = 32 };

// generate_module.c

bool hides_results(void);
extern const char *host; // the compiler that the Fortran is for
extern FILE *fortran, *stubs, *shim, *prototypes;

_Noreturn void fail(const char *complaint, const char *subject);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
char *replace(const char *text, const char *old, const char *new);
int split(char *parts[MOST_PARTS], const char *text, const char *separators);
char *cut(char *text, const char *separator);
char *must_cut(char *text, const char *separator);

// generate_library.c

bool library_directive(const char *name, char *text); // false if it is not one of the libraries' directives

#endif
