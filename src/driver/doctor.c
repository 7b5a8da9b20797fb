// cufc --doctor: what is installed, whether a kernel runs, and how to mend what is missing.
#include "driver/driver.h"
#include "runtime/gpu/locate.h"
#include "runtime/gpu/nvrtc.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum { FINE, ABSENT, BROKEN } Health; // ABSENT: some programs need it
static int problems;

static bool report(Health health, const char *subject, const char *finding, const char *remedy) {
  static const char *const labels[] = {[FINE] = "ok", [ABSENT] = "absent", [BROKEN] = "PROBLEM"};
  StringList lines = split_lines(health == FINE || !remedy ? finding : format("%s\n-> %s", finding, remedy));
  FOR_EACH(line, lines) printf("%-8s %-14s %s\n", line_index ? "" : labels[health], line_index ? "" : subject, line);
  fflush(stdout);
  problems += health == BROKEN;
  return health == FINE;
}

static const char *first_lines(const char *text, int most) {
  StringList lines = split_lines(text), kept = {0};
  FOR_EACH(line, lines)
    if (*line && kept.count < most) PUSH(kept, line);
  return kept.count ? join(kept, "\n") : "it failed, with no message";
}

static const char *setting(const char *variable, const char *otherwise) {
  const char *value = getenv(variable);
  return value && *value ? value : otherwise;
}

static const char *find_command(const char *name) {
  if (strchr(name, '/')) return access(name, X_OK) == 0 ? name : NULL;
  char *rest = format("%s", setting("PATH", "/usr/bin:/bin"));
  for (const char *directory; (directory = strsep(&rest, ":"));) {
    const char *path = format("%s/%s", *directory ? directory : ".", name);
    if (access(path, X_OK) == 0) return path;
  }
  return NULL;
}

static bool check_tool(const char *subject, const char *name, const char *remedy) {
  const char *path = find_command(name);
  if (!path) return report(BROKEN, subject, format("there is no command '%s'", name), remedy);
  StringList command = {0};
  PUSH(command, path);
  PUSH(command, "--version");
  int status;
  const char *version = first_lines(process_output(command, &status), 1);
  return report(status ? BROKEN : FINE, subject, format("%s: %s", path, version), remedy);
}

static const char *version_text(int version) { return format("%d.%d", version / 1000, version % 1000 / 10); }

// Returns how many GPUs there are.
static int check_gpus(void) {
  enum { COMPUTE_CAPABILITY_MAJOR = 75, COMPUTE_CAPABILITY_MINOR = 76, NO_DEVICE = 100 };
  static const char update[] = "install NVIDIA's driver, version 525 or later";
  void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (!library) return report(ABSENT, "driver", "libcuda.so.1 was not found, so kernels run on the CPU", update);
  struct {
    int (*Init)(unsigned flags), (*DeviceGetCount)(int *count), (*DeviceGetName)(char *name, int size, int device);
    int (*DeviceGetAttribute)(int *value, int which, int device), (*DeviceTotalMem_v2)(size_t *bytes, int device);
  } cuda;
#define FIND(name) (*(void **)&cuda.name = dlsym(library, "cu" #name))
  int version = cufc_driver_version();
  const char *found = format("%s, for CUDA %s", cufc_library_path(library), version_text(version));
  if (version < 12000 || !FIND(Init) || !FIND(DeviceGetCount) || !FIND(DeviceGetName) || !FIND(DeviceGetAttribute) ||
      !FIND(DeviceTotalMem_v2))
    return report(BROKEN, "driver", version ? found : format("%s does not work", cufc_library_path(library)), update);
  report(FINE, "driver", found, NULL);

  int count = 0, status = cuda.Init(0);
  if (!status) status = cuda.DeviceGetCount(&count);
  if (status || !count)
    return report(BROKEN, "GPU", format("the driver has none to use (CUDA error %d)", status ? status : NO_DEVICE),
                  "see nvidia-smi and CUDA_VISIBLE_DEVICES, or set CUFC_DEVICE=cpu");
  for (int device = 0; device < count; device++) {
    char name[256] = "";
    int major = 0, minor = 0;
    size_t bytes = 0;
    cuda.DeviceGetName(name, sizeof name - 1, device);
    cuda.DeviceGetAttribute(&major, COMPUTE_CAPABILITY_MAJOR, device);
    cuda.DeviceGetAttribute(&minor, COMPUTE_CAPABILITY_MINOR, device);
    cuda.DeviceTotalMem_v2(&bytes, device);
    report(FINE, format("GPU %d", device), format("%s, cc%d%d, %zu MiB", name, major, minor, bytes >> 20), NULL);
  }
  return count;
}

static bool check_nvrtc(bool has_gpu) {
  int version = cufc_nvrtc_version();
  bool needs_12 = has_gpu && cufc_needs_cuda_12();
  const char *remedy = needs_12 ? "set CUDA_HOME to a CUDA 12 toolkit, or: pip install nvidia-cuda-nvrtc-cu12"
                                : "set CUDA_HOME to a CUDA toolkit, or: pip install nvidia-cuda-nvrtc";
  if (!version) return report(has_gpu ? BROKEN : ABSENT, "NVRTC", "not found; it compiles kernels for GPUs", remedy);
  const char *found = format("%s, version %s", cufc_nvrtc_path(), version_text(version));
  if (needs_12 && version >= 13000)
    return report(BROKEN, "NVRTC", format("%s, is too new for this driver or GPU", found), remedy);
  int present = cufc_present_architecture();
  for (const KnownGpu *gpu = cufc_known_gpus; gpu->architecture; gpu++)
    if (gpu->architecture == present && version < gpu->first_version)
      return report(BROKEN, "NVRTC", format("%s, is too old for this GPU", found), remedy);
  return report(FINE, "NVRTC", found, NULL);
}

static void check_libraries(void) {
  static const struct {
    const char *name, *file, *older;
    const char *package; // Debian's, for what the CPU back end uses; NULL for NVIDIA's libraries
  } libraries[] = {
      {"cuBLAS", "libcublas.so.13", "libcublas.so.12", NULL},
      {"cuFFT", "libcufft.so.12", "libcufft.so.11", NULL},
      {"cuRAND", "libcurand.so.10", NULL, NULL},
      {"cuSOLVER", "libcusolver.so.12", "libcusolver.so.11", NULL},
      {"cuSPARSE", "libcusparse.so.12", NULL, NULL},
      {"NCCL", "libnccl.so.2", NULL, NULL},
      {"LAPACK", "liblapack.so.3", NULL, "liblapack3"},
      {"FFTW", "libfftw3.so.3", NULL, "libfftw3-double3"},
      {"FFTW, single", "libfftw3f.so.3", NULL, "libfftw3-single3"},
  };
  for (int i = 0; i < COUNT_OF(libraries); i++) {
    const char *name = libraries[i].name, *file = libraries[i].file, *package = libraries[i].package;
    void *library = package ? dlopen(file, RTLD_LAZY | RTLD_LOCAL) : cufc_open_nvidia_library(file, libraries[i].older);
    report(library ? FINE : ABSENT, name, library ? cufc_library_path(library) : format("%s was not found", file),
           package ? format("for the CUDA libraries' modules on the CPU: apt-get install %s", package)
                   : "if you use its module on a GPU, set CUDA_HOME to a toolkit that has it, or install its wheel");
  }
}

static const char kernel_program[] = "use cudafor\n"
                                     "integer, device :: squares(100)\n"
                                     "integer :: i, fetched(100)\n"
                                     "type(cudaDeviceProp) :: device\n"
                                     "!$cuf kernel do\n"
                                     "do i = 1, 100\n"
                                     "  squares(i) = i**2\n"
                                     "end do\n"
                                     "fetched = squares\n"
                                     "if (any(fetched /= [(i**2, i = 1, 100)])) error stop 'the answer is wrong'\n"
                                     "if (cudaGetDeviceProperties(device, 0) /= 0) error stop 'no properties'\n"
                                     "print '(2a)', 'result: a kernel ran on ', trim(device%name)\n"
                                     "end\n";

// The alarm is for an MPI that waits for ever outside a batch job.
static const char mpi_program[] =
    "use iso_c_binding\n"
    "use mpi\n"
    "interface\n"
    "  subroutine wake_after(seconds) bind(c, name='alarm')\n"
    "    import\n"
    "    integer(c_int), value :: seconds\n"
    "  end subroutine\n"
    "end interface\n"
    "character(MPI_MAX_LIBRARY_VERSION_STRING) :: name\n"
    "integer, device :: sent(4), received(4)\n"
    "integer :: error, length, fetched(4)\n"
    "call wake_after(30)\n"
    "call MPI_Init(error)\n"
    "call MPI_Get_library_version(name, length, error)\n"
    "length = scan(name(:length) // ',', ',' // achar(10)) - 1\n"
    "sent = [1, 2, 3, 4]\n"
    "received = 0\n"
    "call MPI_Sendrecv(sent, 4, MPI_INTEGER, 0, 0, received, 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, &\n"
    "                  MPI_STATUS_IGNORE, error)\n"
    "fetched = received\n"
    "if (any(fetched /= [1, 2, 3, 4])) error stop 'a message was garbled'\n"
    "print '(3a)', 'result: ', name(:length), ' carried a device buffer'\n"
    "call MPI_Finalize(error)\n"
    "end\n";

typedef struct {
  const char *subject, *compiler, *source, *device;
  const char *if_unbuilt, *if_failed;
  const char *(*remark)(const char *output); // what to add to the result; may be null
} Trial;

static bool attempt(Trial trial) {
  const char *directory = temporary_directory();
  StringList command = {0}, program = {0};
  PUSH(program, format("%s/trial", directory));
  PUSH(command, trial.compiler);
  PUSH(command, format("%s/trial.cuf", directory));
  write_text(LAST(command), trial.source);
  PUSH(command, "-o");
  PUSH(command, program.items[0]);
  int status;
  const char *output = process_output(command, &status);
  if (status) return report(BROKEN, trial.subject, first_lines(output, 8), trial.if_unbuilt);
  setenv("CUFC_DEVICE", trial.device, 1);
  output = process_output(program, &status);
  const char *result = strstr(output, "result: ");
  if (status || !result) return report(BROKEN, trial.subject, first_lines(output, 8), trial.if_failed);
  const char *finding = first_lines(result + strlen("result: "), 1);
  return report(FINE, trial.subject, format("%s%s", finding, trial.remark ? trial.remark(output) : ""), NULL);
}

// The profile lists staged copies under the routine's name.
static const char *describe_route(const char *output) {
  return strstr(output, "MPI_Sendrecv") ? "; it is not sure to be CUDA-aware, so cufc stages them"
                                        : "; it is CUDA-aware";
}

static void check_mpi(const char *self, const char *device) {
  const char *wrapper = find_command(setting("MPIFC", "mpif90"));
  if (!wrapper) {
    report(ABSENT, "MPI", format("there is no command '%s'", setting("MPIFC", "mpif90")),
           "if you use MPI, install any (apt-get install libopenmpi-dev), or name its wrapper in MPIFC");
    return;
  }
  setenv("OMPI_FC", self, 1);
  setenv("MPICH_FC", self, 1);
  setenv("CUFC_PROFILE", "1", 1);
  attempt((Trial){"MPI", wrapper, mpi_program, device,
                  format("%s must belong to an MPI that was built for the host compiler", wrapper),
                  "try again where MPI programs may start; if it is CUDA-aware, try CUFC_MPI=stage", describe_route});
}

int doctor(void) {
  const char *prefix = directory_of(library_directory()), *self = format("%s/bin/cufc", prefix);
  const char *host = host_command().items[0];
  report(FINE, "cufc", format("%s, version " CUFC_VERSION, self), NULL);
  bool can_compile = check_tool("host compiler", host, "install gfortran, or name the compiler in CUFC_FC");
  can_compile &= check_tool("C compiler", setting("CUFC_CC", "cc"), "install gcc, or name a C compiler in CUFC_CC");
  can_compile &= check_tool("linker", "ld", "install binutils, version 2.30 or later");
  bool has_gpu = check_gpus() > 0, has_nvrtc = check_nvrtc(has_gpu);
  check_libraries();

  unsetenv("CUFC_RUNNING");
  setenv("CUFC_FC", host, 1);
  static const char rebuild[] = "cufc's modules must suit the host compiler: build cufc with it, and install again";
  if (can_compile && attempt((Trial){"CPU kernel", self, kernel_program, "cpu", rebuild, "please report this", NULL})) {
    bool gpu_works =
        has_gpu && has_nvrtc &&
        attempt((Trial){"GPU kernel", self, kernel_program, "gpu", rebuild,
                        "see that nvidia-smi shows the GPU free, and that NVRTC is recent enough for it", NULL});
    check_mpi(self, gpu_works ? "gpu" : "cpu");
  }
  if (problems)
    printf("\n%d problem%s to mend.\n", problems, problems == 1 ? "" : "s");
  else
    printf("\ncufc is ready. Kernels will run on the %s.\n", has_gpu ? "GPU" : "CPU");
  return problems != 0;
}
