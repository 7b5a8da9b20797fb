// The stages of the compiler, in order.
#include "driver/translate.h"

#include "emit/emit.h"
#include "host/host.h"
#include "offload/offload.h"
#include "offload/outline.h"
#include "pass/pass.h"

static ModuleSearch *module_search;

static ModuleText load_module(Name name, bool intrinsic, Location use) {
  LoadedModule module = summary_load(module_search, name, intrinsic, use);
  return (ModuleText){module.unit,
                      module.origin == MODULE_FOREIGN,
                      module.origin == MODULE_LIBRARY,
                      module.default_integer,
                      module.default_real,
                      module.rules};
}

static bool analyze(File *file, ModuleSearch *search, const TranslateOptions *options) {
  module_search = search;
  if (file->problem) error_at(file->problem_loc, "%s", file->problem);
  if (error_count()) return false;
  sema_analyze(file, &(SemaOptions){options->default_integer, options->default_real, options->managed_allocatables,
                                    options->offloads_concurrent, search->rules, load_module});
  return !error_count();
}

bool meets_host_bugs(File *file, ModuleSearch *search, const TranslateOptions *options) {
  if (!analyze(file, search, options)) return false;
  HostHazards hazards = host_find_hazards(file);
  return hazards.needs_attention || hazards.misplaced_component;
}

static bool is_dumped(const TranslateOptions *options, const char *form) {
  return options->dump && strstr(options->dump, form);
}

static void run_passes(const TranslateOptions *options) {
  const struct {
    const char *name;
    void (*run)(IrModule *);
    bool is_wanted;
  } passes[] = {
      {"close", pass_close, true},
      {"converge", pass_converge, true},
      {"restrict", pass_restrict, true},
      {"scratch", pass_scratch, true},
      {"inlining", pass_inlining, true},
      {"offsets", pass_offsets, true},
      {"fuse", pass_fuse, true},
      {"guard", pass_guard, true},
      {"thread loops", pass_thread_loops, options->thread_loops && !options->check_bounds},
      {"check", pass_check, options->checks},
  };
  if (is_dumped(options, "ir")) ir_print(&ir_module, "lowering");
  ir_verify(&ir_module);
  for (int i = 0; i < COUNT_OF(passes); i++) {
    if (!passes[i].is_wanted) continue;
    passes[i].run(&ir_module);
    if (is_dumped(options, "ir")) ir_print(&ir_module, passes[i].name);
    ir_verify(&ir_module);
  }
}

Translation translate(File *file, ModuleSearch *search, const TranslateOptions *options) {
  Translation translation = {0};
  if (!analyze(file, search, options)) return translation;
  if (is_dumped(options, "tree")) print_tree(file);
  verify_tree(file);
  dumps_nests = is_dumped(options, "nest");
  translation.hazards = host_find_hazards(file);
  if (error_count()) return translation;
  lower_file(file, &(LowerOptions){options->check_bounds, options->checks, .for_flang = search->for_flang});
  if (error_count()) return translation;
  bool offloads = options->offloads_concurrent || options->openacc;
  plan_offloading(file, &(OffloadOptions){options->offloads_concurrent, options->openacc, options->offloads_plain,
                                          options->reports_loops, is_scratch_known});
  if (error_count()) return translation;
  if (options->offloads_plain) outline_procedures(file, options->openacc);
  bool has_device_code = ir_module.kernels.count;
  FOR_EACH(function, ir_module.functions) has_device_code |= function->linkage == IR_EXPORTED;
  if (has_device_code) {
    run_passes(options);
    if (error_count()) return translation;
    translation.device_c = emit_module(&ir_module, options->is_for_debugger);
  }
  FOR_EACH(function, ir_module.functions) {
    translation.imports |= function->linkage == IR_IMPORTED;
    translation.exports_to_c |= function->linkage == IR_EXPORTED && function->is_interoperable;
    translation.uses_wmma |= function->linkage == IR_FROM_PRELUDE;
  }
  HostCode host = host_rewrite(file, &(HostOptions){.reallocate_on_assignment = options->reallocate_on_assignment,
                                                    .managed_allocatables = options->managed_allocatables,
                                                    .lends_host_data = offloads,
                                                    .summary_marker = summary_marker,
                                                    .for_flang = search->for_flang,
                                                    .openacc = options->openacc,
                                                    .initializes_locals = options->initializes_locals,
                                                    .initialization_flags = options->initialization_flags,
                                                    .openmp = options->openmp,
                                                    .static_locals = options->static_locals,
                                                    .checks_shapes = options->check_bounds});
  translation.host_fortran = host.text;
  translation.needs_shim = host.needs_shim;
  translation.is_changed = host.is_changed || host.overflows_on_purpose;
  translation.overflows_on_purpose = host.overflows_on_purpose;
  return translation;
}
