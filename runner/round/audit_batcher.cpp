#include "runner/round/audit_batcher.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/base/text.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxCommandChars = 16'000;
constexpr std::size_t kMaxOtherChars = 2000;
constexpr std::size_t kBatchBytes = 48 << 10;
constexpr std::size_t kRecordOverhead = 100;
constexpr std::size_t kMostCountedNames = 100;

void cut(std::string& text, std::size_t chars) {
    if (const std::size_t kept = first_chars(text, chars).size(); kept < text.size()) {
        text = fmt::format("{} [{} more bytes]", text.substr(0, kept), text.size() - kept);
    }
}

}  // namespace

void AuditBatcher::add(AuditRecord record) {
    if (record.kind == AuditRecord::Kind::program && only_counts()) {
        const std::string name = clip(record.command.substr(0, record.command.find(' ')), 100);
        ++unlisted_[unlisted_.size() < kMostCountedNames || unlisted_.contains(name) ? name
                                                                                     : "others"];
        return;
    }
    cut(record.command, kMaxCommandChars);
    for (std::string* other : {&record.folder, &record.tool, &record.rule}) {
        cut(*other, kMaxOtherChars);
    }
    const std::size_t bytes = kRecordOverhead + record.command.size() + record.folder.size() +
                              record.tool.size() + record.rule.size();
    batch_bytes_ += bytes;
    allowance_ -= std::min(bytes, allowance_);
    record.at = current_time();
    batch_.push_back(std::move(record));
}

bool AuditBatcher::full() const { return batch_bytes_ >= kBatchBytes; }

event::Audited AuditBatcher::take() {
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
