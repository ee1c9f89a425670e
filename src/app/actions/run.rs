//! The Run menu.

use egui::Key;

use super::{ALT, Action, CTRL, CTRL_SHIFT, Menu, PLAIN, SHIFT};
use crate::app::commands::{
    EmulatorCommand, ExportCommand, FileDialogCommand, MediumCommand, RunCommand, StateCommand, ViewCommand,
    has_current_program,
};
use crate::app::widgets::Icon;
use crate::workspace::emulator::EmulationSpeed;
use crate::workspace::{LaunchMode, LiveEditMode};

pub const RUN: Action =
    Action::for_document("Run", || RunCommand::RunActive.into()).with_icon(Icon::Play).with_shortcut(PLAIN, Key::F5);
pub const RESTART_WITH_SAME_SEED: Action =
    Action::for_emulator("Restart with the same seed", || RunCommand::Restart(LaunchMode::SameSeed).into())
        .with_icon(Icon::Repeat)
        .with_shortcut(CTRL, Key::F5);
pub const TOGGLE_PAUSE: Action = Action::for_emulator("Pause or continue", || EmulatorCommand::TogglePause.into())
    .with_icon(Icon::CirclePause)
    .with_shortcut(PLAIN, Key::F6);
pub const STOP: Action =
    Action::for_emulator("Stop", || RunCommand::Stop.into()).with_icon(Icon::Square).with_shortcut(SHIFT, Key::F5);
pub const LIVE_EDIT: Action =
    Action::for_emulator("Replay with the new code", || RunCommand::LiveEdit(LiveEditMode::Replay).into())
        .with_icon(Icon::Zap)
        .with_shortcut(CTRL, Key::R);
pub const MUTE: Action = Action::new("Mute", || ViewCommand::ToggleMute.into())
    .with_icon(Icon::VolumeX)
    .with_shortcut(CTRL, Key::M)
    .checked_if(|context| context.workspace.preferences.is_muted);
pub const FULL_SCREEN: Action = Action::new("Full screen", || RunCommand::ToggleFullScreen.into())
    .with_icon(Icon::Maximize)
    .with_shortcut(ALT, Key::Enter)
    .enabled_if(|context| context.window.is_game_only || context.emulator().is_some());
pub const SCREENSHOT: Action = Action::for_emulator("Save a screenshot…", || ExportCommand::Screenshot.into())
    .with_icon(Icon::Camera)
    .with_shortcut(CTRL_SHIFT, Key::F12);
pub const SAVE_STATE: Action = Action::for_emulator("Save the state", || StateCommand::SaveSlot(None).into())
    .with_icon(Icon::BookmarkPlus)
    .with_shortcut(CTRL, Key::F6);
pub const LOAD_STATE: Action = Action::new("Load the state", || StateCommand::LoadSlot(None).into())
    .with_icon(Icon::Bookmark)
    .with_shortcut(CTRL, Key::F7)
    .enabled_if(has_current_program);
pub const EXPORT_STATE: Action = Action::for_emulator("Save the state to a file…", || StateCommand::Export.into());

pub const MENU: Menu = Menu {
    title: "Run",
    groups: &[
        &[
            RUN,
            RESTART_WITH_SAME_SEED,
            Action::for_emulator("Reset", || RunCommand::Restart(LaunchMode::NewSeed).into())
                .with_icon(Icon::RotateCcw),
            TOGGLE_PAUSE,
            STOP,
        ],
        &[
            LIVE_EDIT,
            Action::for_emulator("Hot reload, keeping variables", || {
                RunCommand::LiveEdit(LiveEditMode::HotReload).into()
            })
            .with_shortcut(CTRL_SHIFT, Key::R),
            Action::new("Restart when the file changes", || ViewCommand::ToggleRestartOnChange.into())
                .checked_if(|context| context.workspace.preferences.rerun_on_change),
        ],
        &[
            SAVE_STATE,
            LOAD_STATE,
            Action::new("Select the next state slot", || StateCommand::SelectNextSlot.into())
                .with_shortcut(CTRL_SHIFT, Key::F7),
            Action::new("Discard the saved files…", || MediumCommand::ConfirmDiscard.into())
                .enabled_if(has_current_program),
        ],
        &[
            Action::for_emulator("Faster", || EmulatorCommand::StepSpeed(1).into())
                .with_icon(Icon::Rabbit)
                .with_shortcut(CTRL, Key::CloseBracket),
            Action::for_emulator("Slower", || EmulatorCommand::StepSpeed(-1).into())
                .with_icon(Icon::Turtle)
                .with_shortcut(CTRL, Key::OpenBracket),
            Action::for_emulator("Normal speed", || EmulatorCommand::SetSpeed(EmulationSpeed::NORMAL).into()),
            MUTE,
        ],
        &[
            Action::for_emulator("Switch focus between editor and game", || RunCommand::SwitchFocus.into())
                .with_icon(Icon::Keyboard)
                .with_shortcut(PLAIN, Key::F4),
            Action::for_emulator("Swap the joystick ports", || EmulatorCommand::SwapJoystickPorts.into())
                .with_icon(Icon::Joystick)
                .with_shortcut(CTRL, Key::J),
            FULL_SCREEN,
            SCREENSHOT,
            Action::new("Choose ROMs…", || FileDialogCommand::ChooseRomDirectory.into()).with_icon(Icon::Microchip),
            Action::new("Use the built-in C64 firmware", || RunCommand::ToggleBuiltinFirmware.into())
                .checked_if(|context| context.workspace.preferences.uses_builtin_firmware),
        ],
    ],
    show_extra_items: None,
};
