// The headers that nearly every source file reads. A file still includes what it uses.
#pragma once

#include <deque>
#include <list>
#include <set>

#include "core/base/json.hpp"
#include "core/base/loop.hpp"
#include "core/base/process.hpp"
#include "core/config/config.hpp"
#include "core/protocol/frames.hpp"
#include "core/tasks/task.hpp"

// json.hpp defines the literal `_json`, for which GCC would instantiate the whole parser in every
// unit. Only `parse_json` needs it, so the two functions that lead to the rest get no body here.
#if NLOHMANN_JSON_VERSION_MAJOR == 3 && NLOHMANN_JSON_VERSION_MINOR == 11
namespace nlohmann {
template <>
void detail::parser<json, detail::iterator_input_adapter<const char*>>::parse(bool, json&);
template <>
detail::lexer_base<json>::token_type
detail::parser<json, detail::iterator_input_adapter<const char*>>::get_token();
}  // namespace nlohmann
#endif
