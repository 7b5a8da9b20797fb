// OpenACC directives, and the regions that they make of the statements around them.
#include "syntax/parser.h"

typedef enum { STANDS_ALONE, DECLARES, OPENS_REGION, TAKES_LOOP, TAKES_STATEMENT } Reach;

#define DATA_CLAUSES " copy copyin copyout create no_create present deviceptr attach "
#define COMPUTE_CLAUSES DATA_CLAUSES "async wait if self default device_type num_gangs num_workers vector_length "
#define LOOP_CLAUSES " collapse gang worker vector seq auto independent tile device_type private reduction "

// A name comes before any that it starts with.
static const struct {
  const char *name;
  Reach reach;
  const char *clauses;
} directives[] = {
    {"parallel loop", TAKES_LOOP, COMPUTE_CLAUSES LOOP_CLAUSES "firstprivate "},
    {"serial loop", TAKES_LOOP, COMPUTE_CLAUSES LOOP_CLAUSES "firstprivate "},
    {"kernels loop", TAKES_LOOP, COMPUTE_CLAUSES LOOP_CLAUSES},
    {"parallel", OPENS_REGION, COMPUTE_CLAUSES "private firstprivate reduction "},
    {"serial", OPENS_REGION, COMPUTE_CLAUSES "private firstprivate reduction "},
    {"kernels", OPENS_REGION, COMPUTE_CLAUSES},
    {"data", OPENS_REGION, DATA_CLAUSES "if default async wait device_type "},
    {"host_data", OPENS_REGION, " use_device if if_present "},
    {"loop", TAKES_LOOP, LOOP_CLAUSES},
    {"atomic", TAKES_STATEMENT, " read write update capture "},
    {"enter data", STANDS_ALONE, " if async wait copyin create attach "},
    {"exit data", STANDS_ALONE, " if async wait copyout delete detach finalize "},
    {"update", STANDS_ALONE, " if async wait device_type if_present self host device "},
    {"wait", STANDS_ALONE, " async if "},
    {"init", STANDS_ALONE, " device_type device_num if "},
    {"shutdown", STANDS_ALONE, " device_type device_num if "},
    {"set", STANDS_ALONE, " default_async device_type device_num if "},
    {"cache", STANDS_ALONE, " "},
    {"declare", DECLARES, DATA_CLAUSES "device_resident link "},
    {"routine", DECLARES, " gang worker vector seq bind device_type nohost "},
};

// Each word after the first is an older name for the first.
static const char *const synonyms[] = {"copy pcopy present_or_copy", "copyin pcopyin present_or_copyin",
                                       "copyout pcopyout present_or_copyout", "create pcreate present_or_create",
                                       "device_type dtype"};

static int directive_number(const char *name) {
  int i = 0;
  while (!equal(directives[i].name, name)) i++;
  return i;
}

static bool lists(const char *words, const char *word) { return strstr(format(" %s ", words), format(" %s ", word)); }

// The longest that matches, since fixed form has no blanks between them.
static const char *accept_longest(Parser *p, const char *words) {
  const char *best = NULL;
  int begin = p->at;
  for (const char *at = words + strspn(words, " "); *at; at += strspn(at, " ")) {
    const char *word = substring(at, strcspn(at, " "));
    at += strlen(word);
    if ((!best || strlen(word) > strlen(best)) && accept_keyword(p, word)) best = word;
    rewind_to(p, begin);
  }
  if (best) accept_keyword(p, best);
  return best;
}

// It stands in until nest_openacc puts the block's variables in its place.
static Expr *parse_common_block(Parser *p) {
  int begin = p->at;
  accept(p, "/");
  Name name = expect_name(p, "the name of a COMMON block");
  expect(p, "/", "after the name of the COMMON block");
  Expr *block = new_expr(p, EXPR_OPAQUE, begin);
  block->keyword = name;
  return block;
}

// arguments := '(' [operation ':'] item {(',' | ':') item} ')', where an item may follow a modifier and a colon.
static void parse_clause_arguments(Parser *p, Clause *clause) {
  if (!accept(p, "(")) return;
  if (equal(clause->name, "reduction")) {
    clause->operation = accept_operator(p);
    if (!clause->operation) clause->operation = expect_name(p, "a reduction operation such as + or MAX");
    expect(p, ":", "after the reduction operation");
  }
  do {
    int begin = p->at;
    Name modifier = accept_name(p);
    if (modifier && accept(p, ":"))
      clause->operation = modifier;
    else
      rewind_to(p, begin);
    PUSH(clause->variables, peek(p) == '/' ? parse_common_block(p) : peek(p) == '*' ? accept_star(p) : parse_expr(p));
  } while (accept(p, ",") || accept(p, ":"));
  expect(p, ")", "to close the clause");
}

static bool names_our_device(Clause clause) {
  FOR_EACH(type, clause.variables)
    if (type->kind != EXPR_NAME || lists("nvidia acc_device_nvidia default", type->text)) return true;
  return false;
}

static void parse_clauses(Parser *p, Stmt *stmt, const char *allowed) {
  const char *words = allowed;
  for (int i = 0; i < COUNT_OF(synonyms); i++)
    if (lists(allowed, substring(synonyms[i], strcspn(synonyms[i], " ")))) words = format("%s %s", words, synonyms[i]);
  bool applies = true;
  while (!at_end(p)) {
    accept(p, ",");
    int begin = p->at;
    const char *name = accept_longest(p, words);
    if (!name) fail_expected(p, format("a clause of the OpenACC directive '%s'", stmt->name));
    for (int i = 0; i < COUNT_OF(synonyms); i++)
      if (lists(synonyms[i], name)) name = substring(synonyms[i], strcspn(synonyms[i], " "));
    Clause clause = {.name = name_of(name)};
    parse_clause_arguments(p, &clause);
    clause.span = span_from(p, begin);
    bool needs_list = lists(
        DATA_CLAUSES "if private firstprivate reduction collapse use_device device_num delete host device default",
        name);
    if (needs_list && !clause.variables.count) fail_expected(p, "'(' after the name of the clause");
    if (equal(name, "device_type")) applies = names_our_device(clause);
    if (applies) PUSH(stmt->clauses, clause);
  }
}

void parse_openacc(Parser *p, Stmt *stmt) {
  bool ends = accept_keyword(p, "end");
  int i = 0;
  while (i < COUNT_OF(directives) && !accept_keyword(p, directives[i].name)) i++;
  if (i == COUNT_OF(directives)) fail_expected(p, "the name of an OpenACC directive");
  stmt->name = name_of(directives[i].name);
  stmt->kind = directives[i].reach == DECLARES ? STMT_ACC_DECLARATION : STMT_ACC;
  if (ends) {
    stmt->kind = STMT_DIRECTIVE;
    return;
  }
  Clause arguments = {.name = stmt->name};
  parse_clause_arguments(p, &arguments);
  if (arguments.variables.count) PUSH(stmt->clauses, arguments);
  parse_clauses(p, stmt, directives[i].clauses);
}

const Clause *find_clause(const Stmt *directive, const char *name) {
  for (int i = directive ? directive->clauses.count - 1 : -1; i >= 0; i--)
    if (equal(directive->clauses.items[i].name, name)) return &directive->clauses.items[i];
  return NULL;
}

static bool is_end(const Stmt *statement) { return statement->kind == STMT_DIRECTIVE && statement->name; }

static void complain(File *file, const Stmt *statement, const char *problem) {
  if (file->problem) return;
  file->problem = problem;
  file->problem_loc = span_location(statement->span);
}

typedef struct {
  File *file;
  StmtList list;
  int next;
} Reader;

static Stmt *upcoming(const Reader *reader) {
  return reader->next < reader->list.count ? reader->list.items[reader->next] : NULL;
}
static Stmt *read_nested(Reader *reader);

// The END of a combined directive may leave out LOOP.
static void accept_end(Reader *reader, Stmt *directive) {
  Stmt *end = upcoming(reader);
  bool is_short = end && is_end(end) && starts_with(directive->name, format("%s ", end->name));
  if (end && is_end(end) && (end->name == directive->name || is_short))
    directive->end = reader->list.items[reader->next++];
}

static Stmt *attach_loop(Reader *reader, Stmt *directive) {
  while (upcoming(reader) && upcoming(reader)->kind == STMT_DIRECTIVE && !is_end(upcoming(reader))) reader->next++;
  Stmt *loop = upcoming(reader) ? read_nested(reader) : NULL;
  if (!loop || (loop->kind != STMT_DO && loop->kind != STMT_CONCURRENT)) {
    complain(reader->file, directive, "expected a DO loop after this directive");
    return directive;
  }
  if (!loop->directive) loop->directive = directive;
  accept_end(reader, directive);
  if (equal(directive->name, "loop")) return loop;
  directive->name = name_from(directive->name, strcspn(directive->name, " "));
  PUSH(directive->body, loop);
  return directive;
}

static void attach_assignments(Reader *reader, Stmt *atomic) {
  for (int left = find_clause(atomic, "capture") ? 2 : 1; left; left--) {
    if (!upcoming(reader) || upcoming(reader)->kind != STMT_ASSIGN) {
      complain(reader->file, atomic, "expected an assignment after this directive, or two with CAPTURE");
      return;
    }
    PUSH(atomic->body, reader->list.items[reader->next++]);
  }
  accept_end(reader, atomic);
}

static void nest_list(File *file, StmtList *list);

static Stmt *read_nested(Reader *reader) {
  Stmt *statement = reader->list.items[reader->next++];
  if (statement->problem && statement->span.statement->sentinel == SENTINEL_ACC && !reader->file->problem) {
    complain(reader->file, statement, statement->problem);
    reader->file->problem_loc = source_location(statement->span.statement, statement->problem_at);
  }
  if (is_end(statement)) complain(reader->file, statement, "this directive ends no open region of its construct");
  if (statement->kind != STMT_ACC) {
    nest_list(reader->file, &statement->body);
    FOR_EACH(branch, statement->branches) nest_list(reader->file, &branch->body);
    return statement;
  }
  Reach reach = directives[directive_number(statement->name)].reach;
  if (reach == TAKES_LOOP) return attach_loop(reader, statement);
  if (reach == TAKES_STATEMENT) attach_assignments(reader, statement);
  if (reach != OPENS_REGION) return statement;
  while (upcoming(reader) && !is_end(upcoming(reader))) PUSH(statement->body, read_nested(reader));
  accept_end(reader, statement);
  if (!statement->end)
    complain(reader->file, statement, format("this region has no '!$acc end %s' in its construct", statement->name));
  return statement;
}

static void nest_list(File *file, StmtList *list) {
  Reader reader = {file, *list, 0};
  *list = (StmtList){0};
  while (upcoming(&reader)) PUSH(*list, read_nested(&reader));
}

typedef struct Host {
  const Unit *unit;
  const struct Host *outer;
} Host;

static bool add_members(ExprList *variables, const Host *host, Name block) {
  int count = variables->count;
  for (; host && variables->count == count; host = host->outer)
    FOR_EACH(statement, host->unit->body) {
      FOR_EACH(member, statement->entities)
        if (statement->kind == STMT_STORAGE && equal(statement->name, "common") && member->original == block)
          PUSH(*variables, NEW(Expr, .kind = EXPR_NAME, .span = member->name_span, .text = member->name));
    }
  return variables->count > count;
}

static void expand_common_blocks(File *file, StmtList list, const Host *host) {
  FOR_EACH(statement, list) {
    for (int i = 0; statement->span.statement->sentinel == SENTINEL_ACC && i < statement->clauses.count; i++) {
      ExprList variables = {0};
      FOR_EACH(item, statement->clauses.items[i].variables) {
        if (item->kind != EXPR_OPAQUE || !item->keyword)
          PUSH(variables, item);
        else if (!add_members(&variables, host, item->keyword))
          complain(file, statement, format("no COMMON block '%s' is declared here", item->keyword));
      }
      statement->clauses.items[i].variables = variables;
    }
    expand_common_blocks(file, statement->body, host);
    expand_common_blocks(file, statement->branches, host);
  }
}

static void nest_unit(File *file, Unit *unit, const Host *outer) {
  Host host = {unit, outer};
  expand_common_blocks(file, unit->body, &host);
  nest_list(file, &unit->body);
  FOR_EACH(contained, unit->units) nest_unit(file, contained, &host);
}

void nest_openacc(File *file) {
  FOR_EACH(unit, file->units) nest_unit(file, unit, NULL);
}
