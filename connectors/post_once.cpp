#include "connectors/post_once.hpp"

#include "connectors/http.hpp"
#include "connectors/sha256.hpp"
#include "core/base/process.hpp"

namespace pastor::connectors {
namespace {

/// A proxy gives up after a minute at the usual setting, and the server behind it works on.
constexpr Seconds kTimeToLand{90};

}  // namespace

void post_once(const std::string& marker, bool forced, const std::function<void()>& post) {
    // A file for each write whose fate is unknown. It is made first, so that it outlives a crash.
    const fs::path folder = fs::path(variable("PASTOR_CONNECTOR_STATE_DIR")) / "unanswered";
    const fs::path note = folder / sha256_of(marker);
    fs::create_directories(folder);
    for (const auto& entry : fs::directory_iterator(folder)) {
        std::error_code gone;
        if (entry.last_write_time(gone) < fs::file_time_type::clock::now() - kTimeToLand) {
            fs::remove(entry, gone);
        }
    }
    if (fs::exists(note) && !forced) {
        throw Error(kUnclearAnswer,
                    "the last attempt got no clear answer, and the server may still store it; it "
                    "is not posted again within {} of that, unless you run `pastor outbox send`",
                    format_duration(kTimeToLand));
    }
    write_file(note, "sent\n");
    try {
        post();
    } catch (const Error& failure) {
        if (failure.code() == kUnclearAnswer) {
            write_file(note, "unanswered\n");  // The wait counts from now.
        } else {
            fs::remove(note);
        }
        throw;
    }
}

}  // namespace pastor::connectors
