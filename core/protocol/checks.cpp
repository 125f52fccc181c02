#include "core/protocol/checks.hpp"

#include "core/base/json.hpp"

namespace pastor {

template <>
constexpr const char* kJsonKey<&Check::fix> = "mend";

PASTOR_JSON_FIELDS(Room, disk, memory)
PASTOR_JSON_FIELDS(Check, subject, result, detail, fix)

Check Check::from_failure(std::string subject, Result result, const std::string& sentence,
                          std::string usual_fix) {
    const auto cut = sentence.find("; ");
    return {std::move(subject), result, sentence.substr(0, cut),
            cut != std::string::npos ? sentence.substr(cut + 2) : std::move(usual_fix)};
}

}  // namespace pastor
