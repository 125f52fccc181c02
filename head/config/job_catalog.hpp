#pragma once

#include <memory>

#include "core/base/places.hpp"
#include "core/jobs/job.hpp"
#include "core/routing/router.hpp"

namespace pastor {

/// A file's text, or why it could not be read.
struct FileText {
    std::string text;
    Problems problems = {};
};
/// By the job's name, or the connector's id.
using FileTexts = std::map<std::string, FileText>;

struct JobSources {
    FileTexts jobs = {};
    FileTexts manifests = {};
    FileTexts env_files = {};
};

/// The jobs and connectors that are in force. It is given their texts, and reads no file.
class JobCatalog {
public:
    struct Entry {
        /// Null while the job is invalid. After a broken edit, the last good version.
        std::shared_ptr<const Job> job;
        Problems problems;
    };

    explicit JobCatalog(Places places) : places_(std::move(places)) {}

    /// With `try_out`, each job is also tried against `board`, as its first item would be.
    void load(const JobSources& sources, const Board& board, bool try_out = true);

    /// What is wrong with `text` as a job of that name.
    Problems check(const Board& board, const std::string& name, std::string_view text) const;

    const std::map<std::string, Entry>& entries() const { return entries_; }
    /// Throws `job_not_found`.
    const Entry& entry(const std::string& name) const;
    /// Null if there is none, or it is invalid.
    std::shared_ptr<const Job> job(const std::string& name) const;

    const Connectors& connectors() const { return connectors_; }
    /// Throws `connector_not_found`.
    const Connector& connector(const std::string& id) const;
    /// Of the installed connectors that did not load, or that warn, by id.
    const std::map<std::string, Problems>& connector_problems() const {
        return connector_problems_;
    }
    /// Those of every connector, for a `Redactor`.
    const StringMap& secrets() const { return secrets_; }

    Problems problems() const;

private:
    void load_connectors(const FileTexts& manifests);
    void load_secrets(const FileTexts& env_files);
    Entry read(const Board& board, const std::string& name, const FileText& file,
               bool try_out) const;

    Places places_;
    Connectors connectors_;
    std::map<std::string, Problems> connector_problems_;
    StringMap secrets_;
    std::map<std::string, Entry> entries_;
};

}  // namespace pastor
