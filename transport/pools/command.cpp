#include <cstdlib>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "transport/pools/drivers.hpp"

namespace pastor::pools {
namespace {

void export_names(const Subject& subject) {
    const StringMap names{{"PASTOR_MACHINE", subject.lease.name},
                          {"PASTOR_POOL", subject.lease.pool},
                          {"PASTOR_HEAD_ID", subject.head_id()},
                          {"PASTOR_WAIT", subject.wait_script()}};
    for (const auto& [name, value] : names) {
        ::setenv(name.c_str(), value.c_str(), 1);
    }
}

void run_own_program(const char* key, const Strings& argv, const Subject& subject) {
    export_names(subject);
    const Seconds timeout = subject.lease.terms.start_timeout;
    const Time began = current_time();
    const Captured result = capture({argv}, timeout);
    if (result.succeeded) {
        return;
    }
    const std::string_view words = trim(last_lines(trim(result.output), 1));
    throw Error("runtime_error", "`{}` {}{}{}", key,
                current_time() - began >= timeout ? "passed start_timeout" : "failed",
                words.empty() ? "" : ": ", words);
}

}  // namespace

void create(const driver::Command& driver, const Subject& subject) {
    run_own_program("create", driver.create, subject);
}

void connect(const driver::Command& driver, const Subject& subject) {
    export_names(subject);
    become(driver.connect);
}

void destroy(const driver::Command& driver, const Subject& subject) {
    run_own_program("destroy", driver.destroy, subject);
}

}  // namespace pastor::pools
