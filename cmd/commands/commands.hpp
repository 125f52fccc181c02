#pragma once

#include "cmd/cli/command.hpp"

// The CLI's nouns, one source file each.
namespace pastor::cli {

Command account_command();
Command approvals_command();
Command audit_command();
Command backup_command();
Command bridge_command();
Command completions_command();
Command config_command();
Command connector_command();
Command doctor_command();
Command events_command();
Command flock_command();
Command head_command();
Command inbox_command();
Command init_command();
Command job_command();
Command machine_command();
Command metrics_command();
Command notify_command();
Command outbox_command();
Command policy_command();
Command pool_command();
Command profile_command();
Command queue_command();
Command repo_command();
Command sandbox_command();
Command secret_command();
Command serve_command();
Command setup_command();
Command skill_command();
Command status_command();
Command task_command();
Command tick_command();
Command trust_command();
Command ui_command();
Command usage_command();
Command watch_command();

// The verbs that have files of their own.
Command task_run_command();
Command task_list_command();
Command task_files_command();
Command task_forward_command();
Command repo_add_command();
Command machine_authorized_key_command();
std::vector<Command> task_reading_commands();
std::vector<Command> task_change_commands();
std::vector<Command> task_terminal_commands();
std::vector<Command> machine_edit_commands();
std::vector<Command> flock_edit_commands();

using Action = std::function<void(const Invocation&)>;

/// For an action on the head's own files or processes. With a remote head, the whole command is run
/// there.
Action on_heads_computer(Action action);

void print_completions(const Command& root, Strings words, Endpoint& head);
void write_man_pages(const Command& root, const fs::path& folder);

}  // namespace pastor::cli
