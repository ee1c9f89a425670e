//! Executes commands in order, and tracks the background tasks that they start.
//!
//! A task's result is another command. A command that depends on an unfinished task stays queued until it is done.

use anyhow::Result;

use super::App;
use super::commands::{AppCommand, FileCommand, RunCommand};
use crate::common::TaskProgress;
use crate::host::{TaskHandle, catch_panic};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TaskKind {
    /// Reads a file into a new document.
    Open,
    /// Writes or checks a file. These tasks run one at a time, and the window does not close during one.
    Storage,
    /// Builds and boots a program. A new launch cancels it.
    Boot,
    /// A live edit. A new launch cancels it, but commands do not wait for it.
    LiveEdit,
    /// Computes the edits of a refactoring.
    Refactoring,
    /// No command waits for it.
    Independent,
}

/// What must have finished before a command can execute.
#[derive(Clone, Copy)]
pub enum Prerequisite {
    None,
    Storage,
    /// All [`TaskKind::Open`] and [`TaskKind::Storage`] tasks.
    Files,
    Launch,
    /// The build of the active project's current texts.
    Build,
}

#[derive(Default)]
pub struct Scheduler {
    queue: Vec<AppCommand>,
    tasks: Vec<(TaskKind, TaskHandle<AppCommand>)>,
}

impl Scheduler {
    pub fn add_task(&mut self, kind: TaskKind, handle: TaskHandle<AppCommand>) {
        self.tasks.push((kind, handle));
    }

    pub fn is_running(&self, kind: TaskKind) -> bool {
        self.tasks.iter().any(|(running, _)| *running == kind)
    }

    pub fn is_launch_pending(&self) -> bool {
        self.is_running(TaskKind::Boot) || self.queue.iter().any(is_launch)
    }

    pub fn is_opening_files(&self) -> bool {
        self.is_running(TaskKind::Open)
            || self.queue.iter().any(|command| matches!(command, AppCommand::File(FileCommand::Open { .. })))
    }

    pub fn cancel_launch(&mut self) {
        self.tasks.retain(|(kind, _)| !matches!(kind, TaskKind::Boot | TaskKind::LiveEdit));
        self.queue.retain(|command| !is_launch(command));
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
            && self.tasks.iter().all(|(kind, _)| matches!(kind, TaskKind::LiveEdit | TaskKind::Independent))
    }

    /// Blocks until no file is being written.
    pub fn wait_for_storage(&mut self) {
        for (_, handle) in self.tasks.extract_if(.., |(kind, _)| *kind == TaskKind::Storage) {
            if let Err(error) = handle.wait() {
                log::error!("{error:#}");
            }
        }
    }
}

fn is_launch(command: &AppCommand) -> bool {
    matches!(command, AppCommand::Run(RunCommand::Launch { .. }))
}

impl App {
    /// Executes `command` in the next frame, or later if it has to wait for a task.
    pub fn queue_command(&mut self, command: impl Into<AppCommand>) {
        self.scheduler.queue.push(command.into());
        self.egui_context.request_repaint();
    }

    /// Runs `work` in the task pool, then executes the command that it returns. An error is shown as a notification.
    pub(super) fn spawn_task<C: Into<AppCommand>>(
        &mut self,
        kind: TaskKind,
        work: impl FnOnce(&TaskProgress) -> Result<C> + Send + 'static,
    ) {
        let handle = self.workspace.tasks.spawn(move |progress| Ok(work(progress)?.into()));
        self.scheduler.add_task(kind, handle);
    }

    /// Executes the results of finished tasks, ahead of the commands that are waiting for them.
    pub(super) fn poll_tasks(&mut self) {
        while let Some((index, result)) =
            self.scheduler.tasks.iter().enumerate().find_map(|(index, (_, handle))| Some((index, handle.poll()?)))
        {
            self.scheduler.tasks.remove(index);
            match result {
                Ok(command) => self.execute(command),
                Err(error) => self.show_error(&error),
            }
        }
    }

    /// Executes the queued commands and then `new_commands`.
    pub(super) fn execute_commands(&mut self, new_commands: Vec<AppCommand>) {
        for command in std::mem::take(&mut self.scheduler.queue).into_iter().chain(new_commands) {
            self.execute(command);
        }
    }

    /// Executes `command` now if its prerequisite is met, and otherwise queues it.
    pub(super) fn execute(&mut self, command: impl Into<AppCommand>) {
        let command = command.into();
        if self.must_wait_for(command.prerequisite()) {
            return self.scheduler.queue.push(command);
        }
        self.egui_context.request_repaint();
        if let Err(error) = catch_panic(|| self.dispatch(command)).flatten() {
            self.show_error(&error);
        }
    }

    fn must_wait_for(&mut self, prerequisite: Prerequisite) -> bool {
        let is_storing = self.scheduler.is_running(TaskKind::Storage);
        match prerequisite {
            Prerequisite::None => false,
            Prerequisite::Storage => is_storing,
            Prerequisite::Files => is_storing || self.scheduler.is_running(TaskKind::Open),
            Prerequisite::Launch => self.scheduler.is_launch_pending(),
            Prerequisite::Build => self.active_document_id().is_some_and(|id| {
                self.workspace.update_project(id);
                !self.workspace.is_project_analyzed(id)
            }),
        }
    }
}
