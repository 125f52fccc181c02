#pragma once

#include "core/base/json.hpp"

namespace pastor {

/// What a row's JSON stands for. One transaction often reads a row several times, so the last one
/// is not parsed again.
template <typename Record>
Record record_from(std::string text) {
    thread_local std::string last_text;
    // On the heap, since thread-local storage costs every thread its size.
    thread_local const auto last = std::make_unique<Record>();
    if (text != last_text) {
        *last = parse_json(text).get<Record>();
        last_text = std::move(text);
    }
    return *last;
}

}  // namespace pastor
