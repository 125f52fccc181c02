#include "head/outbox/audit_forwarder.hpp"

#include "connectors/catalogue.hpp"
#include "core/base/json.hpp"

namespace pastor {
namespace {

constexpr std::chrono::milliseconds kGather{250};
constexpr Seconds kLongestResend{300};
constexpr int kBatchRecords = 500;
constexpr std::size_t kBatchBytes = 512 << 10;

const std::optional<std::string>& target_of(const Config& config, std::string_view key) {
    return key == "syslog" ? config.audit.syslog : config.audit.url;
}

std::int64_t reached_by(Store& store, const std::string& key) {
    return std::stoll(store.meta("audit_reached." + key).value_or("0"));
}

}  // namespace

AuditForwarder::AuditForwarder(Loop& loop, JobServices& services, std::string key)
    : services_(services), key_(std::move(key)), next_(loop) {}

void AuditForwarder::wake() {
    if (target_of(services_.ledger.config(), key_) && !run_ && !next_.pending()) {
        next_.set(kGather + back_off_, [this] { send(); });
    }
}

void AuditForwarder::send() {
    try {
        Store& store = services_.ledger.store();
        const auto& target = target_of(services_.ledger.config(), key_);
        Json records = Json::array();
        std::int64_t reached = reached_by(store, key_);
        std::size_t bytes = 0;
        for (const Entry& entry : store.audit_after(reached, {}, {}, kBatchRecords)) {
            records.emplace_back(parse_json(entry.text))["seq"] = reached = entry.cursor;
            if ((bytes += entry.text.size()) > kBatchBytes) {
                break;
            }
        }
        if (target && !records.empty()) {
            const auto [connector, step] = audit_step(key_);
            const auto on_end = [this, reached](const StepResult& result) {
                settle(reached, result.failure);
            };
            const std::string input = json_line({{"target", target}, {"records", records}});
            run_ = services_.start_step({connector, step, input, {}, "audit." + key_},
                                        {[](const Json&) {}, on_end});
        }
    } catch (const std::exception& failure) {
        settle(0, {{failure.what()}});
    }
}

void AuditForwarder::settle(std::int64_t reached, const std::optional<StepFailure>& failure) {
    back_off_ = failure ? std::min(back_off_ * 2 + Seconds(1), kLongestResend) : Seconds(0);
    try {
        services_.transaction([&] {
            Store& store = services_.ledger.store();
            store.set_meta("audit_error." + key_, failure ? failure->why : "");
            if (!failure) {
                store.set_meta("audit_reached." + key_, std::to_string(reached));
            }
        });
    } catch (const std::exception& unstored) {
        services_.log(fmt::format("the audit trail's copy: {}", unstored.what()));
        back_off_ = kLongestResend;
    }
    run_.reset();
    wake();
}

std::int64_t last_audit_forwarded(Ledger& ledger) {
    std::int64_t last = std::numeric_limits<std::int64_t>::max();
    for (const std::string key : {"syslog", "url"}) {
        if (target_of(ledger.config(), key)) {
            last = std::min(last, reached_by(ledger.store(), key));
        }
    }
    return last;
}

std::vector<api::ForwardingRow> forwarding_view(Ledger& ledger) {
    std::vector<api::ForwardingRow> rows;
    for (const std::string key : {"syslog", "url"}) {
        if (const auto& target = target_of(ledger.config(), key)) {
            const std::string error = ledger.store().meta("audit_error." + key).value_or("");
            rows.push_back({.target = target->substr(0, target->find('?')),
                            .behind = ledger.store().last_audit() - reached_by(ledger.store(), key),
                            .error = error.empty() ? std::nullopt : std::optional(error)});
        }
    }
    return rows;
}

}  // namespace pastor
