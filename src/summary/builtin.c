// The intrinsic modules that gfortran keeps in no file and flang builds on its own intrinsics, for 64-bit Linux.
#include "base/host_compiler.h"
#include "summary/internal.h"

#ifdef __x86_64__
#define LONG_DOUBLE "10"
#define EXTENDED_KIND ", 10"
#else
#define LONG_DOUBLE "16"
#define EXTENDED_KIND ""
#endif

static const char iso_c_binding[] =
    "integer(4), parameter :: c_signed_char = 1, c_short = 2, c_int = 4, c_long = 8, c_long_long = 8, c_size_t = 8\n"
    "integer(4), parameter :: c_int8_t = 1, c_int16_t = 2, c_int32_t = 4, c_int64_t = 8, c_int128_t = 16\n"
    "integer(4), parameter :: c_int_least8_t = 1, c_int_least16_t = 2, c_int_least32_t = 4, c_int_least64_t = 8\n"
    "integer(4), parameter :: c_int_fast8_t = 1, c_int_fast64_t = 8\n"
    "integer(4), parameter :: c_int_least128_t = 16, c_int_fast128_t = 16\n"
    "integer(4), parameter :: c_intptr_t = 8, c_ptrdiff_t = 8, c_bool = 1, c_char = 1\n"
    "integer(4), parameter :: c_float = 4, c_double = 8, c_float128 = 16, c_long_double = " LONG_DOUBLE "\n"
    "integer(4), parameter :: c_float_complex = 4, c_double_complex = 8, c_float128_complex = 16\n"
    "integer(4), parameter :: c_long_double_complex = " LONG_DOUBLE "\n"
    "character(1), parameter :: c_null_char = achar(0), c_alert = achar(7), c_backspace = achar(8)\n"
    "character(1), parameter :: c_horizontal_tab = achar(9), c_new_line = achar(10), c_vertical_tab = achar(11)\n"
    "character(1), parameter :: c_form_feed = achar(12), c_carriage_return = achar(13)\n"
    "type, bind(c) :: c_ptr\n"
    "  integer(8), private :: address\n"
    "end type\n"
    "type, bind(c) :: c_funptr\n"
    "  integer(8), private :: address\n"
    "end type\n"
    "type(c_ptr), parameter :: c_null_ptr = c_ptr(0_8)\n"
    "type(c_funptr), parameter :: c_null_funptr = c_funptr(0_8)\n"
    "interface\n"
    "  pure type(c_ptr) function c_loc(x)\n"
    "    import\n"
    "    type(*), dimension(..), intent(in) :: x\n"
    "  end function\n"
    "  pure type(c_funptr) function c_funloc(x)\n"
    "    import\n"
    "    type(*), dimension(..), intent(in) :: x\n"
    "  end function\n"
    "  pure logical(4) function c_associated(c_ptr_1, c_ptr_2)\n"
    "    type(*), dimension(..), intent(in) :: c_ptr_1\n"
    "    type(*), dimension(..), intent(in), optional :: c_ptr_2\n"
    "  end function\n"
    "  subroutine c_f_pointer(cptr, fptr, shape)\n"
    "    type(*), dimension(..), intent(in) :: cptr\n"
    "    type(*), dimension(..) :: fptr\n"
    "    type(*), dimension(..), intent(in), optional :: shape\n"
    "  end subroutine\n"
    "  subroutine c_f_procpointer(cptr, fptr)\n"
    "    type(*), dimension(..), intent(in) :: cptr\n"
    "    type(*), dimension(..) :: fptr\n"
    "  end subroutine\n"
    "end interface\n"
    "end module\n";

static const char iso_fortran_env[] =
    "integer(4), parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8, real32 = 4, real64 = 8\n"
    "integer(4), parameter :: input_unit = 5, output_unit = 6, error_unit = 0\n"
    "integer(4), parameter :: iostat_end = -1, iostat_eor = -2\n"
    "integer(4), parameter :: character_storage_size = 8, file_storage_size = 8, numeric_storage_size = 32\n"
    "integer(4), parameter :: integer_kinds(5) = [1, 2, 4, 8, 16]\n"
    "type :: lock_type\n"
    "end type\n"
    "type :: event_type\n"
    "end type\n"
    "type :: team_type\n"
    "end type\n"
    "interface\n"
    "  pure function compiler_version()\n"
    "    character(:), allocatable :: compiler_version\n"
    "  end function\n"
    "  pure function compiler_options()\n"
    "    character(:), allocatable :: compiler_options\n"
    "  end function\n"
    "end interface\n"
    "end module\n";

// For gfortran, then for flang.
static const char *const own_c_kinds[] = {"integer(4), parameter :: c_int_fast16_t = 8, c_int_fast32_t = 8\n",
                                          "integer(4), parameter :: c_int_fast16_t = 2, c_int_fast32_t = 4\n"};

static const char *const own_environment[] = {
    "integer(4), parameter :: iostat_inquire_internal_unit = 5018, atomic_int_kind = 4, atomic_logical_kind = 4\n"
    "integer(4), parameter :: stat_locked = 1, stat_locked_other_image = 2, stat_unlocked = 0\n"
    "integer(4), parameter :: stat_stopped_image = 6000, stat_failed_image = 6001\n"
    "integer(4), parameter :: logical_kinds(5) = [1, 2, 4, 8, 16], character_kinds(2) = [1, 4]\n",
    "integer(4), parameter :: iostat_inquire_internal_unit = 256, atomic_int_kind = 8, atomic_logical_kind = 8\n"
    "integer(4), parameter :: stat_locked = 102, stat_locked_other_image = 103, stat_unlocked = 105\n"
    "integer(4), parameter :: stat_stopped_image = 104, stat_failed_image = 101\n"
    "integer(4), parameter :: logical8 = 1, logical16 = 2, logical32 = 4, logical64 = 8, real16 = 2, int128 = 16\n"
    "integer(4), parameter :: logical_kinds(4) = [1, 2, 4, 8], character_kinds(3) = [1, 2, 4]\n"};

// What flang's module files take from its compiler. Device code knows the IEEE tests by their standard names.
static const char flang_builtins[] =
    "module __fortran_builtins\n"
    "use, intrinsic :: iso_c_binding, only: __builtin_c_ptr => c_ptr, __builtin_c_funptr => c_funptr\n"
    "use, intrinsic :: ieee_tests, only: __builtin_ieee_is_nan => ieee_is_nan, &\n"
    "  __builtin_ieee_is_negative => ieee_is_negative, __builtin_ieee_is_normal => ieee_is_normal\n"
    "type :: __builtin_ieee_round_type\n"
    "  integer(1) :: mode = 0\n"
    "end type\n"
    "end module\n";

#define IEEE_TEST(name) "elemental logical(4) function " name "(x)\ntype(*), intent(in) :: x\nend function\n"
static const char ieee_tests[] = "module ieee_tests\ninterface\n" IEEE_TEST("ieee_is_nan") IEEE_TEST("ieee_is_negative")
    IEEE_TEST("ieee_is_normal") "end interface\nend module\n";

static const char *c_binding_text(bool for_flang) {
  int widest_integer = for_flang && host_compiler.major < 20 ? 16 : 8;
  return format("module iso_c_binding\ninteger(4), parameter :: c_intmax_t = %d\n%s%s", widest_integer,
                own_c_kinds[for_flang], iso_c_binding);
}

static const char *environment_text(bool for_flang) {
  const char *kinds =
      format("%s4, 8" EXTENDED_KIND "%s", for_flang ? "2, 3, " : "", host_compiler.lacks_real16 ? "" : ", 16");
  int count = 1;
  for (const char *c = kinds; *c; c++) count += *c == ',';
  return format("module iso_fortran_env\ninteger(4), parameter :: real128 = %d, real_kinds(%d) = [%s]\n%s%s",
                host_compiler.lacks_real16 ? -1 : 16, count, kinds, own_environment[for_flang], iso_fortran_env);
}

const char *builtin_module_text(Name name, bool for_flang) {
  if (equal(name, "iso_c_binding")) return c_binding_text(for_flang);
  if (equal(name, "iso_fortran_env")) return environment_text(for_flang);
  if (for_flang && equal(name, "__fortran_builtins")) return flang_builtins;
  return for_flang && equal(name, "ieee_tests") ? ieee_tests : NULL;
}
