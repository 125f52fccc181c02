#include "runner/round/audit_batcher.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/base/text.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxCommandChars = 16'000;
constexpr std::size_t kMaxOtherChars = 2000;
constexpr std::size_t kBatchBytes = 48 << 10;
constexpr std::size_t kDeedOverhead = 100;
constexpr std::size_t kMostCountedNames = 100;

void cut(std::string& text, std::size_t chars) {
    if (const std::size_t kept = first_chars(text, chars).size(); kept < text.size()) {
        text = fmt::format("{} [{} more bytes]", text.substr(0, kept), text.size() - kept);
    }
}

}  // namespace

void AuditBatcher::add(AuditRecord deed) {
    if (deed.kind == AuditRecord::Kind::program && only_counts()) {
        const std::string name = clip(deed.command.substr(0, deed.command.find(' ')), 100);
        ++unlisted_[unlisted_.size() < kMostCountedNames || unlisted_.contains(name) ? name
                                                                                     : "others"];
        return;
    }
    cut(deed.command, kMaxCommandChars);
    for (std::string* other : {&deed.folder, &deed.tool, &deed.rule}) {
        cut(*other, kMaxOtherChars);
    }
    const std::size_t bytes = kDeedOverhead + deed.command.size() + deed.folder.size() +
                              deed.tool.size() + deed.rule.size();
    batch_bytes_ += bytes;
    allowance_ -= std::min(bytes, allowance_);
    deed.at = current_time();
    batch_.push_back(std::move(deed));
}

bool AuditBatcher::full() const { return batch_bytes_ >= kBatchBytes; }

event::Did AuditBatcher::take() {
    Strings counts;
    for (const auto& [name, count] : std::exchange(unlisted_, {})) {
        counts.push_back(fmt::format("{} ×{}", name, count));
    }
    if (!counts.empty()) {
        batch_.push_back(
            {AuditRecord::Kind::unlisted, join(counts, ", "), "", "", "", current_time()});
    }
    batch_bytes_ = 0;
    return {std::exchange(batch_, {})};
}

}  // namespace pastor
