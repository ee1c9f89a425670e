//! Plays a sound through an emulated machine of its own, so that the running game is not disturbed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::Workspace;
use crate::audio::{SoundDesign, SoundRun, encode_best_player};
use crate::common::TaskProgress;
use crate::design::{CodeContext, Encoding, build_standalone};
use crate::host::{AudioOutput, TaskHandle};
use crate::project::{BootOptions, Program};

/// How long the machine runs after its program has ended, so that a release is heard.
const TAIL_SECONDS: u64 = 1;

/// Starting a sound stops the previous one.
#[derive(Default)]
pub struct SoundPlayback {
    task: Option<TaskHandle<()>>,
    /// Why the last sound could not be played.
    pub error: Option<String>,
}

impl SoundPlayback {
    pub fn is_playing(&self) -> bool {
        self.task.is_some()
    }

    pub fn stop(&mut self) {
        self.task = None;
    }

    /// Collects the result of a sound that has ended.
    pub fn poll(&mut self) {
        if let Some(result) = self.task.as_ref().and_then(TaskHandle::poll) {
            self.task = None;
            self.error = result.err().map(|error| format!("{error:#}"));
        }
    }

    /// Plays `statements` on the model and the firmware of `program`.
    pub fn play_statements(&mut self, workspace: &Workspace, program: &Arc<Program>, statements: Vec<String>) {
        self.play_encoding(workspace, program, Encoding { statements, ..Encoding::default() });
    }

    pub(super) fn play_encoding(&mut self, workspace: &Workspace, program: &Arc<Program>, encoding: Encoding) {
        self.start(workspace, program, |_, _, _| Ok(encoding));
    }

    /// Plays the best BASIC player of `design`.
    pub(super) fn play_design(&mut self, workspace: &Workspace, program: &Arc<Program>, design: SoundDesign) {
        let design = SoundDesign { includes_setup: true, ..design };
        self.start(workspace, program, move |context, boot_options, progress| {
            Ok(encode_best_player(&design, context, boot_options, progress)?.encoding)
        });
    }

    fn start(
        &mut self,
        workspace: &Workspace,
        program: &Arc<Program>,
        encode: impl FnOnce(&CodeContext, &BootOptions, &TaskProgress) -> Result<Encoding> + Send + 'static,
    ) {
        let (program, firmware, uses_devices) = (program.clone(), workspace.firmware(), workspace.uses_devices);
        self.error = None;
        self.task = Some(workspace.tasks.spawn(move |progress| {
            let (context, boot_options) =
                (CodeContext::standalone(program.model()), firmware.create_boot_options(&program, 0)?);
            let encoding = encode(&context, &boot_options, progress)?;
            if encoding.statements.is_empty() {
                return Ok(());
            }
            let run = SoundRun::new(&build_standalone(&encoding, &context)?, &boot_options)?;
            if uses_devices { play_in_real_time(run, progress) } else { Ok(()) }
        }));
    }
}

fn play_in_real_time(mut run: SoundRun, progress: &TaskProgress) -> Result<()> {
    let mut output = AudioOutput::open().context("no audio output device is available")?;
    let model = run.machine().model();
    let mut synth = run.machine().create_synth(output.sample_rate());
    let (mut deadline, mut tail_frame_count) = (Instant::now(), model.seconds_to_frames(TAIL_SECONDS));
    let mut samples = Vec::new();
    while tail_frame_count > 0 && !progress.is_cancelled() {
        let writes = run.run_frame();
        samples.clear();
        synth.render(&writes, run.machine().cycle(), &mut samples);
        std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
        output.play(&samples, 1.0);
        deadline += Duration::from_secs_f64(model.frames_per_second().recip());
        tail_frame_count -= u64::from(run.has_ended());
    }
    Ok(())
}
