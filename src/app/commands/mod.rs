//! Every change that the user interface can request, and the code that executes it.

mod breakpoint;
mod contest;
mod debug;
mod edit;
mod emulator;
mod export;
mod file;
mod file_dialog;
mod inspect;
mod medium;
mod program;
mod project;
mod prompt;
mod run;
mod screen;
mod state;
mod test_script;
mod view;

pub use breakpoint::{BreakpointCommand, BreakpointReference};
pub use contest::ContestCommand;
pub use debug::DebugCommand;
pub use edit::EditCommand;
pub use emulator::EmulatorCommand;
pub use export::{Export, ExportCommand};
pub use file::{AfterOpen, AfterSave, FileCommand};
pub use file_dialog::{FileDialogCommand, FilePurpose, FileRequest};
pub use inspect::InspectCommand;
pub use medium::MediumCommand;
pub use program::ProgramCommand;
pub use project::ProjectCommand;
pub use prompt::{Prompt, PromptCommand, PromptTarget};
pub use run::RunCommand;
pub use screen::ScreenCommand;
pub use state::StateCommand;
pub(super) use state::{find_current_program, has_current_program};
pub use test_script::TestCommand;
pub use view::ViewCommand;

use std::path::Path;

use anyhow::Result;

use super::App;
use super::scheduler::Prerequisite;

/// Declares [`AppCommand`] with one variant per group of commands, and the method of [`App`] that executes each.
macro_rules! define_app_command {
    ($($variant:ident($group:ty) => $method:ident,)*) => {
        pub enum AppCommand {
            $($variant($group),)*
        }

        $(impl From<$group> for AppCommand {
            fn from(command: $group) -> AppCommand {
                AppCommand::$variant(command)
            }
        })*

        impl App {
            pub(super) fn dispatch(&mut self, command: AppCommand) -> Result<()> {
                match command {
                    $(AppCommand::$variant(command) => self.$method(command),)*
                }
            }
        }
    };
}

define_app_command! {
    Breakpoint(BreakpointCommand) => execute_breakpoint_command,
    Contest(ContestCommand) => execute_contest_command,
    Debug(DebugCommand) => execute_debug_command,
    Edit(EditCommand) => execute_edit_command,
    Emulator(EmulatorCommand) => execute_emulator_command,
    Export(ExportCommand) => execute_export_command,
    File(FileCommand) => execute_file_command,
    FileDialog(FileDialogCommand) => execute_file_dialog_command,
    Inspect(InspectCommand) => execute_inspect_command,
    Medium(MediumCommand) => execute_medium_command,
    Program(ProgramCommand) => execute_program_command,
    Project(ProjectCommand) => execute_project_command,
    Prompt(PromptCommand) => execute_prompt_command,
    Run(RunCommand) => execute_run_command,
    Screen(ScreenCommand) => execute_screen_command,
    State(StateCommand) => execute_state_command,
    Test(TestCommand) => execute_test_command,
    View(ViewCommand) => execute_view_command,
}

impl AppCommand {
    pub(super) fn prerequisite(&self) -> Prerequisite {
        match self {
            AppCommand::Breakpoint(command) => command.prerequisite(),
            AppCommand::File(command) => command.prerequisite(),
            AppCommand::Export(ExportCommand::Write(..)) => Prerequisite::Storage,
            AppCommand::Run(RunCommand::Launch { .. }) => Prerequisite::Files,
            AppCommand::Emulator(_) | AppCommand::Run(RunCommand::LiveEdit(_)) => Prerequisite::Launch,
            AppCommand::Program(command) => command.prerequisite(),
            AppCommand::State(command) => command.prerequisite(),
            AppCommand::Test(command) => command.prerequisite(),
            AppCommand::Medium(MediumCommand::WriteIntoImage) => Prerequisite::Storage,
            AppCommand::Contest(ContestCommand::ExportEntry)
            | AppCommand::Debug(DebugCommand::WatchExpressionAtCaret | DebugCommand::FindWritesAtCaret) => {
                Prerequisite::Build
            }
            AppCommand::Prompt(PromptCommand::Submit(prompt)) => prompt.target.prerequisite(),
            _ => Prerequisite::None,
        }
    }
}

pub(super) fn format_file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).display().to_string()
}
