// For each sanitized program. Most of them run detached and with a bare environment, so their
// reports go to files. Looking for leaks takes ptrace, which the guard refuses.

// NOLINTNEXTLINE: the sanitizers give these names.
extern "C" const char* __asan_default_options() {
    return "log_path=/mnt/build/sanitized/reports/asan:detect_leaks=0";
}

// NOLINTNEXTLINE
extern "C" const char* __ubsan_default_options() {
    return "log_path=/mnt/build/sanitized/reports/ubsan:print_stacktrace=1";
}
