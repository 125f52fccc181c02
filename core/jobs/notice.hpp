#pragma once

#include "core/base/json_fwd.hpp"
#include "core/base/text.hpp"
#include "core/protocol/change.hpp"

// What notifications are made of. These are stored in the outbox, so fields can only be added.
namespace pastor {

/// One thing that a person is told of. Its text is redacted and printable.
struct Notice {
    /// As `pastor watch` has them.
    std::string kind;
    std::string subject;
    std::string text;
    /// The command that deals with it.
    std::string next = {};
    std::optional<TaskId> task = {};
    std::string title = {};
    std::string repo = {};
    /// For an approval: which one, and whether `text` has all of it.
    std::string launch = {};
    std::string request = {};
    bool is_whole = false;
};
PASTOR_JSON(Notice);

/// The input of an outbox entry. It takes in new notices until its first attempt.
struct Notification {
    enum class Purpose { news, digest, test };

    Purpose purpose = Purpose::news;
    std::vector<Notice> notices = {};
    /// How many more of each kind came than it has room for.
    std::map<std::string, int> more = {};
    /// The tokens of its buttons. With them it has one notice, and takes in no other.
    std::string approve = {};
    std::string refuse = {};
};
constexpr auto names(Notification::Purpose) { return std::array{"news", "digest", "test"}; }
PASTOR_JSON(Notification);

/// What pressing one does.
struct Button {
    TaskId task = 0;
    std::string launch;
    std::string request;
    bool allow = false;
};
PASTOR_JSON(Button);

/// The input of a step that sends a notification.
struct Message {
    std::string title;
    std::string text;
    /// What it was written from.
    std::vector<Notice> needs = {};
    /// A task is held up until a person acts.
    bool is_urgent = false;
    bool is_test = false;
    std::string approve = {};
    std::string refuse = {};
};
PASTOR_JSON(Message);

}  // namespace pastor
