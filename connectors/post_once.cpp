#include "connectors/post_once.hpp"

#include "connectors/expiring_folder.hpp"
#include "connectors/http.hpp"
#include "connectors/sha256.hpp"

namespace pastor::connectors {
namespace {

/// A proxy gives up after a minute at the usual setting, and the server behind it works on.
constexpr Seconds kTimeToLand{90};

}  // namespace

void post_once(const std::string& marker, bool forced, const std::function<void()>& post) {
    // A file for each write whose fate is unknown. It is made first, so that it outlives a crash.
    const fs::path note = expiring_folder("unanswered", kTimeToLand) / sha256_of(marker);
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
