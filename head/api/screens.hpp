#pragma once

#include <memory>

#include "core/tasks/task.hpp"

namespace pastor {

/// The head's copy of each screen that someone is attached to. None of it is stored, so a key and
/// its echo need no transaction and wait for no disk.
class Screens {
public:
    using Send = std::function<void(const std::string& machine, const HeadFrame&)>;

    class Copy {
    public:
        explicit Copy(Send send) : send_(std::move(send)) {}

        /// Asks the task's keeper for the screen, unless that has been done on this link.
        void follow(const Task& task);
        void resize(ScreenSize size);
        /// Dropped while no keeper can be reached: keys that come late may land anywhere.
        void type(const order::Keys& keys) const { tell(keys); }

        /// What has changed since `version`, which it moves on.
        std::optional<Picture> since(std::int64_t& version) const;

    private:
        friend class Screens;
        struct Row {
            std::int64_t version = 0;
            std::vector<Span> spans;
        };

        void tell(const Order& order) const;
        void apply(const Picture& changes);

        Send send_;
        std::string machine_;
        /// Empty while no keeper is followed.
        std::string launch_;
        std::optional<ScreenSize> wanted_size_;
        Picture frame_;
        std::vector<Row> rows_;
        std::int64_t version_ = 0;
    };

    explicit Screens(Send send) : send_(std::move(send)) {}

    /// The keeper sends pictures for as long as anyone holds this.
    std::shared_ptr<Copy> watch(TaskId task);
    void on_painted(const std::string& machine, const frame::Painted& painted);
    /// Its link has ended.
    void drop(const std::string& machine);

private:
    Send send_;
    std::map<TaskId, std::weak_ptr<Copy>> copies_;
};

}  // namespace pastor
