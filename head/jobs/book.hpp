#pragma once

#include <memory>

#include "core/base/places.hpp"
#include "core/jobs/job.hpp"
#include "core/routing/router.hpp"

namespace pastor {

/// The job files and the installed connectors, as they change.
class JobBook {
public:
    struct Page {
        /// Null while the job is invalid. After a broken edit, the last good version.
        std::shared_ptr<const Job> job;
        Problems problems;
    };

    explicit JobBook(Places places) : places_(std::move(places)) {}

    /// Reads the files again, and returns whether anything may have changed. With `try_out`, each
    /// job is also tried against `board`, as its first item would be.
    bool refresh(const Board& board, bool config_changed, bool try_out = true);

    /// What is wrong with `text` as a job of that name.
    Problems check(const Board& board, const std::string& name, std::string_view text) const;

    const std::map<std::string, Page>& pages() const { return pages_; }
    /// Throws `job_not_found`.
    const Page& page(const std::string& name) const;
    /// Null if there is none, or it is invalid.
    std::shared_ptr<const Job> job(const std::string& name) const;

    const Connectors& connectors() const { return connectors_; }
    /// Throws `connector_not_found`.
    const Connector& connector(const std::string& id) const;
    /// Of the installed connectors that did not load, or that warn, by id.
    const std::map<std::string, Problems>& connector_problems() const {
        return connector_problems_;
    }

    Problems problems() const;

private:
    /// A file's text, or why it could not be read.
    struct File {
        std::string text;
        Problems problems;
    };
    using Files = std::map<std::string, File>;

    void load_connectors(const Files& manifests);
    Page read(const Board& board, const std::string& name, const File& file, bool try_out) const;

    Places places_;
    std::optional<std::string> seen_;
    Connectors connectors_;
    std::map<std::string, Problems> connector_problems_;
    std::map<std::string, Page> pages_;
};

}  // namespace pastor
