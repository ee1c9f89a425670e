//! The Debug menu.

use egui::Key;

use super::{ALT, Action, CTRL, CTRL_SHIFT, Menu, PLAIN, SHIFT};
use crate::app::commands::{
    BreakpointCommand, DebugCommand, EmulatorCommand, ExportCommand, FileDialogCommand, TestCommand, ViewCommand,
};
use crate::app::panels;
use crate::app::widgets::Icon;
use crate::debug::{StepTarget, StepUnit};
use crate::workspace::emulator::Motion;

pub const STEP: Action = Action::for_document("Step", || DebugCommand::Step(StepTarget::Statement).into())
    .with_icon(Icon::StepForward)
    .with_shortcut(PLAIN, Key::F8)
    .with_shortcut(PLAIN, Key::F11);
pub const STEP_OVER: Action = Action::for_document("Step over", || DebugCommand::Step(StepTarget::Over).into())
    .with_icon(Icon::RedoDot)
    .with_shortcut(PLAIN, Key::F10);
pub const STEP_OUT: Action = Action::for_emulator("Step out", || DebugCommand::Step(StepTarget::Out).into())
    .with_icon(Icon::ArrowUpFromDot)
    .with_shortcut(SHIFT, Key::F11);
pub const STEP_INSTRUCTION: Action =
    Action::for_document("Step an instruction", || DebugCommand::Step(StepTarget::Instruction).into())
        .with_icon(Icon::ChevronRight)
        .with_shortcut(SHIFT, Key::F8);
pub const RUN_TO_CURSOR: Action = Action::for_document("Run to the cursor", || DebugCommand::RunToCaret.into())
    .with_icon(Icon::TextCursor)
    .with_shortcut(CTRL, Key::F10);
pub const STEP_BACK: Action =
    Action::for_emulator("Step back", || EmulatorCommand::Move(Motion::StepBack(StepUnit::Statement)).into())
        .with_icon(Icon::StepBack)
        .with_shortcut(PLAIN, Key::F7);
pub const STEP_BACK_INSTRUCTION: Action = Action::for_emulator("Step back an instruction", || {
    EmulatorCommand::Move(Motion::StepBack(StepUnit::Instruction)).into()
})
.with_icon(Icon::ChevronLeft)
.with_shortcut(SHIFT, Key::F7);
pub const RUN_BACKWARDS: Action =
    Action::for_emulator("Run backwards", || EmulatorCommand::Move(Motion::Reverse).into())
        .with_icon(Icon::Rewind)
        .with_shortcut(SHIFT, Key::F6);
pub const TOGGLE_BREAKPOINT: Action =
    Action::for_document("Toggle breakpoint", || BreakpointCommand::ToggleAtCaret.into())
        .with_icon(Icon::CircleDot)
        .with_shortcut(PLAIN, Key::F9);
pub const CONDITIONAL_BREAKPOINT: Action =
    Action::for_document("Conditional breakpoint…", || BreakpointCommand::EditAtCaret { is_log_point: false }.into())
        .with_shortcut(SHIFT, Key::F9);
pub const LOG_POINT: Action =
    Action::for_document("Log point…", || BreakpointCommand::EditAtCaret { is_log_point: true }.into())
        .with_icon(Icon::Diamond)
        .with_shortcut(CTRL_SHIFT, Key::F9);
pub const WATCH_EXPRESSION: Action =
    Action::for_emulator("Watch this expression", || DebugCommand::WatchExpressionAtCaret.into())
        .with_icon(Icon::Eye)
        .with_shortcut(CTRL_SHIFT, Key::W);
pub const FIND_WRITES: Action =
    Action::for_emulator("Find writes to this variable", || DebugCommand::FindWritesAtCaret.into())
        .with_icon(Icon::Footprints)
        .with_shortcut(ALT, Key::W);
pub const JUMP_TO_CURSOR: Action =
    Action::for_emulator("Jump to the cursor", || EmulatorCommand::JumpToCaret.into()).with_icon(Icon::CornerDownRight);
pub const PLAYTEST: Action =
    Action::for_document("Playtest", || DebugCommand::StartPlaytest.into()).with_icon(Icon::Bot);
pub const RECORD_TEST: Action =
    Action::for_document("Record a test", || TestCommand::Record.into()).with_icon(Icon::Circle);
pub const TRY_MODELS: Action =
    Action::for_document("Try on every model", || TestCommand::TryModels.into()).with_icon(Icon::Microchip);
pub const RUN_TESTS: Action = Action::for_document("Run the tests", || TestCommand::RunAll.into())
    .with_icon(Icon::ListChecks)
    .with_shortcut(CTRL_SHIFT, Key::T);

pub const MENU: Menu = Menu {
    title: "Debug",
    groups: &[
        &[STEP, STEP_OVER, STEP_OUT, STEP_INSTRUCTION, RUN_TO_CURSOR],
        &[Action::for_document("Auto-step", || DebugCommand::AutoStep.into())
            .with_icon(Icon::Snail)
            .with_shortcut(CTRL, Key::F8)],
        &[STEP_BACK, STEP_BACK_INSTRUCTION, RUN_BACKWARDS],
        &[TOGGLE_BREAKPOINT, CONDITIONAL_BREAKPOINT, LOG_POINT, WATCH_EXPRESSION, FIND_WRITES, JUMP_TO_CURSOR],
        &[
            Action::for_emulator("Save the game as a script…", || ExportCommand::Script.into())
                .with_icon(Icon::Clapperboard),
            Action::for_document("Replay a script…", || FileDialogCommand::ChooseScript.into()),
            RECORD_TEST,
            RUN_TESTS,
            TRY_MODELS,
        ],
        &[super::inspect::LOAD_SYMBOL_FILE, super::inspect::UNLOAD_SYMBOL_FILE],
        &[
            Action::for_document("Profile", || ViewCommand::ShowPanel(&panels::profile::SPEC).into())
                .with_icon(Icon::Flame),
            PLAYTEST,
        ],
    ],
    show_extra_items: None,
};
