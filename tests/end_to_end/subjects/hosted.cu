// What a program may do on a card, beside its kernels. The argument names a case; a failed check prints its line.
// nvcc: -std=c++20 -Xcompiler -fopenmp
#include <fcntl.h>
#include <omp.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <functional>
#include <future>
#include <semaphore>
#include <shared_mutex>
#include <string>
#include <thread>

using namespace std::chrono;
using Action = std::function<void()>;

int failures = 0;
#define CHECK(condition) (void)((condition) || (std::printf("line %d: %s\n", __LINE__, #condition), ++failures))

__global__ void spin(float* out, int steps) {
  float value = threadIdx.x;
  for (int i = 0; i < steps; ++i) value = value * 0.999f + 0.5f;
  out[threadIdx.x] = value;
}

__global__ void wait_for(volatile int* flag) {
  while (*flag == 0) continue;
}

__global__ void mark(char* bytes) { bytes[0] = 1; }

float* out = nullptr;
void launch() {
  static int launches = 0;
  spin<<<1, 256>>>(out, 200'000 + ++launches);
}

double seconds_of(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec % 100'000 + now.tv_nsec * 1e-9;
}
double steady() { return duration<double>(steady_clock::now().time_since_epoch()).count(); }

double real_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_utime.tv_sec + usage.ru_stime.tv_sec + (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

// Another process may take the core at any moment, so one try of several must agree.
bool agrees(const std::function<double()>& now, const Action& wait, double slack = 0, int most_tries = 20) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  for (int tries = 0; tries < most_tries; ++tries) {
    const double before = now();
    cudaEventRecord(start);
    launch();
    cudaEventRecord(stop);
    wait();
    const double host = now() - before;
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, stop);
    if (host > 0.95e-3 * milliseconds && host < 1.3e-3 * milliseconds + slack) return true;
  }
  return false;
}

void timers() {
  const Action synchronize = cudaDeviceSynchronize;
  CHECK(agrees(steady, synchronize));
  CHECK(agrees([] { return duration<double>(system_clock::now().time_since_epoch()).count(); }, synchronize));
  CHECK(agrees([] { return double(std::clock()) / CLOCKS_PER_SEC; }, synchronize));
  CHECK(agrees(omp_get_wtime, synchronize));
  CHECK(agrees([] { return seconds_of(CLOCK_THREAD_CPUTIME_ID); }, synchronize));
  CHECK(agrees([] { return seconds_of(CLOCK_MONOTONIC_RAW); }, synchronize));
  const auto time_of_day = [] {
    timeval now{};
    gettimeofday(&now, nullptr);
    return now.tv_sec + now.tv_usec * 1e-6;
  };
  CHECK(agrees(time_of_day, synchronize));

  // The simulator takes some tens of milliseconds for each launch, and these ways to wait take a little themselves.
  const auto poll_stream = [](microseconds pause) {
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady) std::this_thread::sleep_for(pause);
  };
  CHECK(agrees(
      steady, [&] { poll_stream(0us); }, 1e-3));
  CHECK(agrees(
      steady, [&] { poll_stream(100us); }, 1e-3));
  CHECK(agrees(
      steady, [&] { std::thread(synchronize).join(); }, 1e-3));
  const auto call_back = [] {
    std::promise<void> done;
    cudaLaunchHostFunc(
        nullptr, [](void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); }, &done);
    done.get_future().wait();
  };
  CHECK(agrees(steady, call_back, 2e-3));
  CHECK(!agrees(real_cpu_seconds, synchronize, 0, 1));

  // The host's own work counts while the simulator runs, and events time it too.
  const auto compute = [] {
    for (volatile int i = 0; i < 5'000'000; i = i + 1) continue;
  };
  for (int i = 0; i < 4; ++i) launch();
  const double before = steady();
  compute();
  CHECK(steady() - before > 0.5e-3);
  cudaDeviceSynchronize();
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  compute();
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float milliseconds = 0;
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop) == cudaSuccess);
  CHECK(milliseconds > 0.5);
}

timespec soon(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  now.tv_nsec += 5'000'000;
  return {now.tv_sec + now.tv_nsec / 1'000'000'000, now.tv_nsec % 1'000'000'000};
}

// Once with the simulator idle, and once at work.
bool lasts(const Action& wait) {
  bool does = true;
  for (const bool is_busy : {false, true}) {
    if (is_busy) launch();
    const double before = steady();
    wait();
    const double waited = steady() - before;
    does = does && waited >= 4.999e-3 && waited < 100;
    cudaDeviceSynchronize();
  }
  return does;
}

void waits() {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable condition;
  const auto never = [] { return false; };
  CHECK(lasts([] { usleep(5000); }));
  CHECK(lasts([] { poll(nullptr, 0, 5); }));
  CHECK(lasts([&] { condition.wait_for(lock, 5ms, never); }));
  CHECK(lasts([&] { condition.wait_until(lock, system_clock::now() + 5ms, never); }));
  std::promise<void> promise;
  const std::future<void> future = promise.get_future();
  CHECK(lasts([&] { future.wait_for(5ms); }));
  CHECK(lasts([&] { future.wait_until(system_clock::now() + 5ms); }));
  CHECK(lasts([] { std::counting_semaphore<9>(0).try_acquire_for(5ms); }));
  std::timed_mutex timed;
  std::shared_timed_mutex shared;
  const std::scoped_lock held(timed, shared);
  CHECK(lasts([&] { std::thread([&] { (void)timed.try_lock_for(5ms); }).join(); }));
  CHECK(lasts([&] { std::thread([&] { (void)shared.try_lock_shared_until(system_clock::now() + 5ms); }).join(); }));
  CHECK(lasts([] {
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    const timespec deadline = soon(CLOCK_REALTIME);
    CHECK(sem_timedwait(&semaphore, &deadline) == -1 && errno == ETIMEDOUT);
  }));
  CHECK(lasts([] {
    const timespec deadline = soon(CLOCK_MONOTONIC);
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr) == 0);
  }));
  const double before = steady();
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  const itimerspec setting{{}, soon(CLOCK_MONOTONIC)};
  uint64_t expiries = 0;
  CHECK(timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, nullptr) == 0 && read(timer, &expiries, 8) == 8);
  CHECK(steady() - before >= 4.999e-3);

  // A kernel that waits for the host lets the host's timeout pass.
  int* flag = nullptr;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 0;
  wait_for<<<1, 1>>>(flag);
  double last = steady();
  for (const double end = last + 0.02; last < end && cudaStreamQuery(nullptr) == cudaErrorNotReady;) {
    const double now = steady();
    CHECK(now >= last);
    last = now;
  }
  usleep(1000);
  *static_cast<volatile int*>(flag) = 1;
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

// Each call uses one part of a buffer while a kernel writes another.
void buffers() {
  char* pinned = nullptr;
  cudaMallocHost(&pinned, 1 << 16);
  char* const part = pinned + 1024;
  iovec vector{part, 4};
  msghdr message{.msg_iov = &vector, .msg_iovlen = 1};
  mmsghdr messages{message};
  const int zeros = open("/dev/zero", O_RDWR);
  FILE* stream = fdopen(zeros, "r");
  int sockets[2];
  socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets);
  // Only the first few launches from one place are watched.
#define WHILE_PENDING(call) mark<<<1, 1>>>(pinned), CHECK(call), cudaDeviceSynchronize()
  WHILE_PENDING(readv(zeros, &vector, 1) == 4);
  WHILE_PENDING(preadv2(zeros, &vector, 1, 0, 0) == 4);
  WHILE_PENDING(fread_unlocked(part, 1, 1 << 15, stream) == 1 << 15);
  WHILE_PENDING(sendmsg(sockets[0], &message, 0) == 4);
  WHILE_PENDING(sendto(sockets[0], part, 4, 0, nullptr, 0) == 4);
  WHILE_PENDING(recvmmsg(sockets[1], &messages, 1, MSG_DONTWAIT, nullptr) == 1);
  WHILE_PENDING(recvfrom(sockets[1], part, 4, MSG_DONTWAIT, nullptr, nullptr) == 4);
  WHILE_PENDING(getrandom(part, 4, 0) == 4);
  WHILE_PENDING(fstat(zeros, reinterpret_cast<struct stat*>(part)) == 0);
  WHILE_PENDING(syscall(SYS_read, zeros, part, 4) == 4);
}

// The program's file takes every descriptor in turn, and must hold only what the program wrote.
void descriptors(const char* name) {
  closefrom(3);
  const int file = open(name, O_WRONLY | O_CREAT, 0600);
  CHECK(write(file, "mine", 4) == 4);
  mark<<<1, 1>>>(reinterpret_cast<char*>(out));
  cudaDeviceSynchronize();
  for (int number = file + 1; number < 1020; ++number) dup2(file, number);
  mark<<<1, 1>>>(reinterpret_cast<char*>(out));
  cudaDeviceSynchronize();
  for (int number = file; number < 1020; ++number) CHECK(close(number) == 0);
}

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  cudaMalloc(&out, 256 * sizeof(float));
  spin<<<1, 32>>>(out, 1);
  cudaDeviceSynchronize();
  if (name == "timers") timers();
  if (name == "waits") waits();
  if (name == "buffers") buffers();
  if (name == "descriptors") descriptors(argv[2]);
  return failures;
}
