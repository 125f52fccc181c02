#pragma once

#include "agents/adapter.hpp"
#include "profiles/commands/judge.hpp"

namespace pastor::fuzz {

/// A keeper for a session that is fed by hand. It answers nothing, and runs nothing.
class DeafHost : public SessionHost {
public:
    void show(std::string_view /*text*/) override {}
    void announce(std::string_view /*line*/) override {}
    void report(const RoundEvent& /*event*/) override {}
    void write(std::string_view /*bytes*/) override {}
    void end_input() override {}
    void dismiss() override {}
    void abort(const std::string& /*reason*/) override {}
    void audit(AuditRecord /*record*/) override {}
    void type(const std::string& /*prompt*/) override {}
    void set_idle(bool /*idle*/) override {}
    Usage spend(const std::string& /*model*/, const Usage& usage) override { return usage; }
    void price_the_rest(const std::string& /*model*/, double /*dollars*/) override {}
    bool may_go_on() override { return true; }
    void halt(const event::Ended& /*why*/) override {}
    std::string ask(event::Asked /*asked*/, OnAnswer /*answered*/) override { return "request"; }
    void withdraw(const std::string& /*request*/) override {}
    Ruling predict(const Strings& /*words*/, const fs::path& /*cwd*/) override { return {}; }
    void grant(std::vector<Strings> /*commands*/, bool /*by_model*/) override {}
    void end_start_up() override {}
};

}  // namespace pastor::fuzz
