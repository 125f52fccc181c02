#include "connectors/post_once.hpp"

#include "connectors/expiring_folder.hpp"
#include "connectors/http.hpp"
#include "connectors/sha256.hpp"

namespace pastor::connectors {
namespace {

/// A proxy gives up after a minute at the usual setting, and the server behind it works on.
constexpr Seconds kTimeToLand{90};

/// A file for each write whose fate is unknown.
fs::path note_for(const std::string& marker) {
    return expiring_folder("unanswered", kTimeToLand) / sha256_of(marker);
}

}  // namespace

void require_no_unanswered_write(const std::string& marker, bool forced) {
    if (fs::exists(note_for(marker)) && !forced) {
        throw Error(kUnclearAnswer,
                    "the last attempt got no clear answer, and the server may still store it; it "
                    "is not posted again within {} of that, unless you run `pastor outbox send`",
                    format_duration(kTimeToLand));
    }
}

void post_once(const std::string& marker, bool forced, const std::function<void()>& post) {
    require_no_unanswered_write(marker, forced);
    const fs::path note = note_for(marker);
    write_file(note, "sent\n");  // First, so that it outlives a crash.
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
