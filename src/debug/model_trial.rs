//! Plays one script on every model of a program's family, and reports where it fails or changes speed.

use std::fmt;
use std::sync::Arc;

use super::{Console, DebugError, Debugger, Profile, ScriptEvent, TaskProgress, TraceEvent, split_script};
use crate::common::Model;
use crate::project::{BootOptions, Program};

/// The time for which a program runs without a script.
pub const DEFAULT_TRIAL_SECONDS: u64 = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct ModelTrial {
    pub model: Model,
    /// Why the program was not run, if it was not.
    pub skip_reason: Option<String>,
    /// The error, the failed `expect` and the incompatibilities.
    pub problems: Vec<String>,
    /// The iterations per second of the game loop.
    pub loop_rate: Option<f64>,
    /// `loop_rate` divided by that of the program's own model. `None` for that model.
    pub relative_speed: Option<f64>,
}

impl ModelTrial {
    fn new(model: Model) -> ModelTrial {
        ModelTrial { model, skip_reason: None, problems: Vec::new(), loop_rate: None, relative_speed: None }
    }
}

/// One line, without the problems.
impl fmt::Display for ModelTrial {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: ", self.model.display_name())?;
        if let Some(reason) = &self.skip_reason {
            return write!(out, "not tried: {reason}");
        }
        out.write_str(if self.problems.is_empty() { "passed" } else { "failed" })?;
        if let Some(rate) = self.loop_rate {
            write!(out, ", {rate:.1} turns a second")?;
        }
        match self.relative_speed.map(|speed| (100.0 * (speed - 1.0)).round()) {
            None => Ok(()),
            Some(0.0) => out.write_str(", the same speed"),
            Some(percent) => write!(out, ", {}% {}", percent.abs(), if percent < 0.0 { "slower" } else { "faster" }),
        }
    }
}

/// Without a `script`, the program runs for [`DEFAULT_TRIAL_SECONDS`] with no input. Fails if it cannot be built.
pub fn try_on_every_model(
    program: &Program,
    boot_options: &BootOptions,
    script: Option<&str>,
    progress: &TaskProgress,
) -> Result<Vec<ModelTrial>, DebugError> {
    program.ensure_built().map_err(DebugError::invalid)?;
    let models: Vec<Model> =
        Model::ALL.into_iter().filter(|model| model.family() == program.model().family()).collect();
    let mut trials = Vec::new();
    for (index, &model) in (0..).zip(&models) {
        progress.report(index, models.len() as u64);
        let variant = model.ensure_bootable().map_err(|error| error.to_string());
        trials.push(match variant.and_then(|()| program.with_model(model).map_err(|error| error.to_string())) {
            Ok(variant) => run_trial(variant, boot_options, script, progress),
            Err(reason) => ModelTrial { skip_reason: Some(reason), ..ModelTrial::new(model) },
        });
        if progress.is_cancelled() {
            return Err(DebugError::runtime("the trial was cancelled"));
        }
    }
    let own_rate = trials.iter().find(|trial| trial.model == program.model()).and_then(|trial| trial.loop_rate);
    for trial in trials.iter_mut().filter(|trial| trial.model != program.model()) {
        trial.relative_speed = trial.loop_rate.zip(own_rate).map(|(rate, own_rate)| rate / own_rate);
    }
    Ok(trials)
}

fn run_trial(
    program: Program,
    boot_options: &BootOptions,
    script: Option<&str>,
    progress: &TaskProgress,
) -> ModelTrial {
    let model = program.model();
    let mut trial = ModelTrial::new(model);
    let mut debugger = match Debugger::new(Arc::new(program), boot_options.clone()) {
        Ok(debugger) => debugger,
        Err(error) => return ModelTrial { problems: vec![error.to_string()], ..trial },
    };
    let mut location = debugger.inspect().current_statement();
    let default_script = format!("at {}", model.seconds_to_frames(DEFAULT_TRIAL_SECONDS));
    // Every model would write the same files.
    debugger.set_file_writer(Arc::new(|_, _| Ok(())));
    let console = Console { is_model_fixed: true, ..Console::default() };
    let outcome =
        console.run_script(&mut debugger, split_script(script.unwrap_or(&default_script)), progress, |event| {
            if let ScriptEvent::RuntimeError(error) = event {
                log::debug!("on the {model}, {error}");
            }
        });
    let history = debugger.history();
    if let Some(termination) = history.termination().filter(|termination| termination.is_error) {
        trial.problems.push(debugger.formatter().format_termination(termination));
    }
    trial.problems.extend(debugger.machine().describe_fault());
    trial.problems.extend(outcome.err().map(|error| format!("the script fails at {error}")));

    let (interpreter, mut incompatibilities) = (history.interpreter(), Vec::new());
    history.replay_with_traps(interpreter.effect_addresses().iter().copied(), |machine, event| match event {
        TraceEvent::Statement(statement) => location = Some(statement),
        _ if let Some(description) = interpreter.describe_incompatibility(machine)
            && !incompatibilities.contains(&description) =>
        {
            incompatibilities.push(description);
            let position = location.map_or_default(|location| format!(", in line {}", location.line));
            trial.problems.push(format!("{description}{position}"));
        }
        _ => {}
    });
    trial.loop_rate =
        Profile::measure(history, history.range()).main_loop.map(|main_loop| main_loop.iterations_per_second);
    trial
}
