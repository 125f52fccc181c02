#pragma once

/// `apply(argument)` for each of up to 80 arguments. A macro cannot call itself, so each step only
/// leaves the next one ready, and the text is scanned often enough to take them all.
#define PASTOR_FOR_EACH(apply, ...) PASTOR_SCAN_64(PASTOR_EACH_STEP(apply, __VA_ARGS__, ))

#define PASTOR_EACH_STEP(apply, first, ...) \
    apply(first) __VA_OPT__(PASTOR_EACH_AGAIN PASTOR_NO_ARGUMENTS(apply, __VA_ARGS__))
#define PASTOR_EACH_AGAIN() PASTOR_EACH_STEP
#define PASTOR_NO_ARGUMENTS ()
#define PASTOR_SCAN_64(...) \
    PASTOR_SCAN_16(PASTOR_SCAN_16(PASTOR_SCAN_16(PASTOR_SCAN_16(__VA_ARGS__))))
#define PASTOR_SCAN_16(...) PASTOR_SCAN_4(PASTOR_SCAN_4(PASTOR_SCAN_4(PASTOR_SCAN_4(__VA_ARGS__))))
#define PASTOR_SCAN_4(...) PASTOR_SCAN(PASTOR_SCAN(PASTOR_SCAN(PASTOR_SCAN(__VA_ARGS__))))
#define PASTOR_SCAN(...) __VA_ARGS__
