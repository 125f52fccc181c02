#pragma once

#include "head/config/job_catalog.hpp"
#include "head/config/saved_files.hpp"

namespace pastor {

/// Keeps the texts of the job files, the connectors' manifests and their `.env` files up to date.
/// It reads only those whose size, inode or times have changed, so it is cheap to ask often.
class JobFiles {
public:
    using Clock = std::chrono::system_clock;

    JobFiles(Places places, SavedFiles& files) : places_(std::move(places)), files_(files) {}

    /// Returns whether any text has changed. The first call says so in any case.
    bool refresh(Clock::time_point now = Clock::now());

    const JobSources& sources() const { return sources_; }

private:
    struct Stamp {
        std::uint64_t device = 0;
        std::uint64_t inode = 0;
        std::int64_t size = 0;
        /// Its ctime, which no program can set back.
        Clock::time_point changed = {};

        bool operator==(const Stamp&) const = default;
    };

    static Stamp stamp_of(const fs::path& file);
    bool update(FileTexts& texts, const std::map<std::string, fs::path>& paths,
                Clock::time_point now);

    Places places_;
    SavedFiles& files_;
    JobSources sources_;
    bool has_read_ = false;
    /// Of the files whose text is known to belong to that stamp.
    std::map<std::string, Stamp> stamps_;
};

}  // namespace pastor
