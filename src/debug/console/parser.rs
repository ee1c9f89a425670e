//! The syntax of the command language. Names are resolved later, against the running program.

use std::str::FromStr;

use crate::common::Model;
use crate::debug::{
    Assertion, BreakpointId, BreakpointOptions, BreakpointSpec, DebugError, Request, StepTarget, StepUnit, Trigger,
};
use crate::formats::medium::FileChanges;
use crate::machine::firmware::{Firmware, iter_firmware_specs};

/// The usage and the description of each command.
pub const COMMAND_HELP: &[(&str, &str)] = &[
    ("break LOCATION [hit N] [if EXPR]", "stop before a statement or instruction, from its Nth hit on"),
    ("break FILE:ROW", "the same, in any source file of the program"),
    ("break LOCATION log \"TEXT {EXPR}\"", "print a line and keep running; also for `watch` and `catch`"),
    ("watch VARIABLE|ADDRESS[..ADDRESS] [hit N] [if EXPR]", "stop after a write; also `watch read` and `watch port`"),
    (
        "catch new|unwritten|code",
        "stop at a statement that has never run, a read of unwritten memory, or a write to code",
    ),
    ("delete [N]", "remove one breakpoint or watch, or all"),
    ("points", "list the breakpoints and watches"),
    ("continue [FRAMES]", "run to the next stop"),
    ("until LOCATION [hit N]", "run until a statement or instruction is reached, for the Nth time from now"),
    ("reverse", "run backwards to the previous stop"),
    ("step [N]", "run one statement"),
    ("back [N]", "go back one statement"),
    ("next", "step over a call"),
    ("finish", "run until the current subroutine returns"),
    ("stepi [N]", "run one instruction"),
    ("backi [N]", "go back one instruction"),
    ("at FRAME[+CYCLES]", "go to a time, counted from the program's start"),
    ("press KEY [FRAMES]", "hold a key for FRAMES, or tap it when the program next reads the keyboard"),
    ("hold KEY", "press a key and keep it down"),
    ("release KEY", "release a key"),
    ("type \"TEXT\"", "tap the keys for each character; \\n is ENTER"),
    ("print EXPR", "show a value"),
    ("set VARIABLE=EXPR", "change a variable, a register or a byte"),
    ("poke ADDRESS BYTE...", "change memory"),
    ("register NAME VALUE", "change a register"),
    ("supply VALUE", "replace the key, seed or time that BASIC is reading at this instruction"),
    ("feed SOURCE VALUE[*COUNT]...[, SOURCE ...]", "run while BASIC reads these values, whatever its timing"),
    ("vars", "show all variables"),
    ("screen", "show the screen as text"),
    ("do STATEMENTS", "run BASIC in the stopped program"),
    ("goto LOCATION", "continue from another statement"),
    ("where", "show the location, the loops and the calls"),
    ("who VARIABLE|ADDRESS|cell ROW,COLUMN", "show the latest writes"),
    ("trace [N]", "show the last N statements or instructions, with the values that they changed"),
    ("tracei [N]", "show the last N instructions, also in a BASIC program"),
    ("disassemble [ADDRESS [N]]", "show N instructions with their bytes and cycles"),
    ("label ADDRESS [NAME]", "name an address, or remove its name"),
    ("expect EXPR|at LOCATION|screen \"TEXT\"|error", "end the script with status 1 unless the assertion holds"),
    ("save PATH", "write the machine as a .state, .z80, .szx or .scr"),
    ("export PATH", "write the tape or disk, with the files that the program has saved"),
    ("files DATA", "put saved files on the tape or disk; a recording writes this line"),
    ("machine NAME", "restart on this machine"),
    ("firmware builtin|commodore", "restart on this C64 firmware"),
    ("clock TICKS", "restart with the machine's clock advanced by TICKS"),
    ("format 1", "declare the script's format version"),
    ("help", "show this list"),
    ("quit", "end the script"),
];

/// The format version of recorded scripts.
pub const SCRIPT_FORMAT_VERSION: u64 = 1;

/// The number of rows that `trace` and `disassemble` print by default.
const DEFAULT_ROW_COUNT: usize = 10;

/// The commands in which `#` before a number is an operand and does not start a comment.
const COMMANDS_WITH_EXPRESSIONS: [&str; 11] =
    ["break", "watch", "catch", "print", "set", "poke", "register", "do", "goto", "who", "expect"];
/// The BASIC keywords that take a stream as `#n`.
const STREAM_KEYWORDS: [&str; 7] = ["print", "input", "get", "open", "close", "list", "inkey$"];

/// The operands of `break`, `watch` and `catch`: `TARGET [log "TEXT"] [hit N] [if EXPR]`.
#[derive(Clone, Copy, Debug)]
pub struct BreakpointOperands<'a> {
    pub target: &'a str,
    pub ignore_count: usize,
    pub condition: Option<&'a str>,
    /// Includes its quotes.
    pub log_message: Option<&'a str>,
}

impl<'a> BreakpointOperands<'a> {
    pub(in crate::debug) fn parse(text: &'a str) -> Result<Self, DebugError> {
        // `log` is also a function and a possible name, so it is an option only before a quote. Options may come in
        // any order, but a condition contains any `hit` that follows it.
        let mut starts = Vec::from_iter(find_keyword(text, "if", ""));
        starts.extend(find_keyword(&text[..starts.first().copied().unwrap_or(text.len())], "hit", ""));
        starts.extend(find_keyword(text, "log", "\""));
        starts.sort_unstable();
        starts.push(text.len());
        let target = text[..starts[0]].trim();
        let mut operands = BreakpointOperands { target, ignore_count: 0, condition: None, log_message: None };
        for &[start, end] in starts.array_windows() {
            let (keyword, value) = split_first_word(&text[start..end]);
            match keyword.to_ascii_lowercase().as_str() {
                "if" => operands.condition = Some(value),
                "hit" => operands.ignore_count = parse_count::<usize>(value)?.saturating_sub(1),
                _ if value.strip_circumfix('"', '"').is_some() => operands.log_message = Some(value),
                _ => return Err(DebugError::Invalid(format!("the log message {value} has no closing quote"))),
            }
        }
        Ok(operands)
    }

    /// Applies the options to each of `triggers`, which `command_name` has resolved `target` to.
    pub(in crate::debug) fn create_specs(
        self,
        command_name: &str,
        triggers: impl IntoIterator<Item = Trigger>,
    ) -> Vec<BreakpointSpec> {
        let create_spec = |trigger| BreakpointSpec {
            trigger,
            options: BreakpointOptions {
                condition: self.condition.map(str::to_owned),
                ignore_count: self.ignore_count,
                log_message: self.log_message.map(unquote),
            },
            command: Some(format!("{command_name} {}", self.target)),
        };
        triggers.into_iter().map(create_spec).collect()
    }
}

#[derive(Clone, Debug)]
pub enum Command<'a> {
    /// A command that needs no name resolution.
    Request(Request),
    Break(BreakpointOperands<'a>),
    At {
        frame: u64,
        cycles: u64,
    },
    Press {
        key: String,
        frame_count: Option<u64>,
    },
    Hold(String),
    Release(String),
    Type(String),
    Poke {
        address: &'a str,
        values: Vec<&'a str>,
    },
    Goto(&'a str),
    Until {
        location: &'a str,
        hit_count: usize,
    },
    Who(&'a str),
    Machine(Model),
    Firmware {
        is_builtin: bool,
    },
    Clock(u32),
    Help,
    Quit,
}

impl<'a> Command<'a> {
    /// Returns `None` for a blank line, a comment or a `format` line.
    pub fn parse(line: &'a str) -> Result<Option<Command<'a>>, DebugError> {
        let (name, text) = split_first_word(strip_comment(line));
        let name = name.to_lowercase();
        let arguments = Arguments { command_name: &name, text };
        if let Some(request) = parse_request(arguments)? {
            return Ok(Some(Command::Request(request)));
        }
        Ok(Some(match name.as_str() {
            "" => return Ok(None),
            "break" => Command::Break(BreakpointOperands::parse(arguments.require()?)?),
            "at" => {
                let (frame, cycles) = arguments.require()?.split_once('+').unwrap_or((text, "0"));
                Command::At { frame: parse_count(frame)?, cycles: parse_count(cycles)? }
            }
            "press" => {
                let (key, frame_count) = match arguments.require()?.rfind('"') {
                    Some(closing_quote @ 1..) => text.split_at(closing_quote + 1),
                    _ => split_first_word(text),
                };
                Command::Press { key: unquote(key), frame_count: parse_optional_count(frame_count)? }
            }
            "hold" => Command::Hold(unquote(arguments.require()?)),
            "release" => Command::Release(unquote(arguments.require()?)),
            "type" => Command::Type(unquote(arguments.require()?)),
            "poke" => match text.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
                [address, ref values @ ..] if !values.is_empty() => Command::Poke { address, values: values.to_vec() },
                _ => return Err(arguments.create_usage_error()),
            },
            "goto" => Command::Goto(arguments.require()?),
            "until" => match BreakpointOperands::parse(arguments.require()?)? {
                BreakpointOperands { target, ignore_count, condition: None, log_message: None } => {
                    Command::Until { location: target, hit_count: ignore_count + 1 }
                }
                _ => return Err(arguments.create_usage_error()),
            },
            "who" => Command::Who(arguments.require()?),
            "machine" => Command::Machine(arguments.require()?.parse().map_err(DebugError::invalid)?),
            "firmware" if text.eq_ignore_ascii_case(Firmware::BUILTIN_NAME) => Command::Firmware { is_builtin: true },
            "firmware" if iter_firmware_specs().any(|spec| text.eq_ignore_ascii_case(spec.manufacturer)) => {
                Command::Firmware { is_builtin: false }
            }
            "firmware" => return Err(arguments.create_usage_error()),
            "clock" => Command::Clock(parse_count(arguments.require()?)?),
            "format" if parse_count::<u64>(arguments.require()?)? <= SCRIPT_FORMAT_VERSION => return Ok(None),
            "format" => {
                return Err(DebugError::Invalid(format!(
                    "this script is in format {text}, which needs a newer tenliner; this release reads format \
                     {SCRIPT_FORMAT_VERSION}"
                )));
            }
            "help" => Command::Help,
            "quit" | "exit" => Command::Quit,
            _ => return Err(DebugError::Invalid(format!("`{name}` is not a command; `help` lists them"))),
        }))
    }
}

/// Returns `None` if the command is not one that translates directly to a request.
fn parse_request(arguments: Arguments) -> Result<Option<Request>, DebugError> {
    let text = arguments.text;
    let parse_repeat_count = || Ok::<usize, DebugError>(parse_optional_count(text)?.unwrap_or(1));
    let without_arguments = |request| if text.is_empty() { Ok(request) } else { Err(arguments.create_usage_error()) };
    Ok(Some(match arguments.command_name {
        "watch" => Request::AddWatchpoint(arguments.require()?.to_owned()),
        "catch" => {
            let operands = BreakpointOperands::parse(text)?;
            let trigger = Trigger::from_catch_event(operands.target).ok_or_else(|| arguments.create_usage_error())?;
            Request::AddBreakpoints(operands.create_specs("catch", [trigger]))
        }
        "delete" => match parse_optional_count(text)? {
            Some(id) => Request::RemoveBreakpoint(BreakpointId(id)),
            None => Request::RemoveAllBreakpoints,
        },
        "points" => without_arguments(Request::ListBreakpoints)?,
        "continue" => Request::Continue { frame_count: parse_optional_count(text)? },
        "reverse" => without_arguments(Request::Reverse)?,
        "step" => Request::Step { target: StepTarget::Statement, count: parse_repeat_count()? },
        "next" => Request::Step { target: StepTarget::Over, count: parse_repeat_count()? },
        "finish" => without_arguments(Request::Step { target: StepTarget::Out, count: 1 })?,
        "stepi" => Request::Step { target: StepTarget::Instruction, count: parse_repeat_count()? },
        "back" => Request::StepBack { unit: StepUnit::Statement, count: parse_repeat_count()? },
        "backi" => Request::StepBack { unit: StepUnit::Instruction, count: parse_repeat_count()? },
        "print" => Request::Evaluate(arguments.require()?.to_owned()),
        "set" => {
            let (target, value) = text.split_once('=').ok_or_else(|| arguments.create_usage_error())?;
            Request::Assign { target: target.trim().to_owned(), value: value.trim().to_owned() }
        }
        "register" => match split_first_word(text) {
            (_, "") => return Err(arguments.create_usage_error()),
            (name, value) => Request::SetRegister { name: name.to_owned(), value: value.to_owned() },
        },
        "supply" => Request::InjectInput(parse_count(arguments.require()?)?),
        "feed" => Request::Feed(text.parse()?),
        "save" => Request::SaveMachine(arguments.require_path()?),
        "export" => Request::ExportMedium(arguments.require_path()?),
        "files" => Request::ChangeFiles(FileChanges::from_hex(arguments.require()?).map_err(DebugError::invalid)?),
        "vars" => without_arguments(Request::ListVariables)?,
        "screen" => without_arguments(Request::ReadScreen)?,
        "do" => Request::Execute(arguments.require()?.to_owned()),
        "where" => without_arguments(Request::ReadBacktrace)?,
        "trace" | "tracei" => Request::Trace {
            unit: (arguments.command_name == "tracei").then_some(StepUnit::Instruction),
            count: parse_optional_count(text)?.unwrap_or(DEFAULT_ROW_COUNT),
        },
        "disassemble" => {
            let (start, row_count) = split_first_word(text);
            Request::Disassemble {
                start: (!start.is_empty()).then(|| start.to_owned()),
                row_count: parse_optional_count(row_count)?.unwrap_or(DEFAULT_ROW_COUNT),
            }
        }
        "label" => {
            let (address, name) = split_first_word(arguments.require()?);
            Request::SetLabel { address: address.to_owned(), name: name.to_owned() }
        }
        "expect" => Request::Assert(parse_assertion(arguments.require()?)),
        _ => return Ok(None),
    }))
}

/// The text after a command's name.
#[derive(Clone, Copy)]
struct Arguments<'name, 'text> {
    command_name: &'name str,
    text: &'text str,
}

impl<'text> Arguments<'_, 'text> {
    fn require(self) -> Result<&'text str, DebugError> {
        if self.text.is_empty() { Err(self.create_usage_error()) } else { Ok(self.text) }
    }

    /// Quotes are optional. A backslash is part of the path.
    fn require_path(self) -> Result<std::path::PathBuf, DebugError> {
        Ok(self.require()?.strip_circumfix('"', '"').unwrap_or(self.text).into())
    }

    fn create_usage_error(self) -> DebugError {
        let mut usages = COMMAND_HELP.iter().map(|&(usage, _)| usage);
        let usage = usages.find(|usage| split_first_word(usage).0 == self.command_name).unwrap_or(self.command_name);
        DebugError::Invalid(format!("invalid arguments \"{}\"; usage: {usage}", self.text))
    }
}

fn parse_assertion(text: &str) -> Assertion {
    let (keyword, rest) = split_first_word(text);
    match keyword.to_lowercase().as_str() {
        "error" if rest.is_empty() => Assertion::Error,
        "at" if !rest.is_empty() => Assertion::Location(rest.to_owned()),
        "screen" if rest.starts_with('"') => Assertion::ScreenText(unquote(rest)),
        _ => Assertion::Expression(text.to_owned()),
    }
}

/// Returns the offset of the first `keyword` outside quotes that stands as a word of its own after some other text, and
/// whose operand starts with `operand_prefix`.
fn find_keyword(text: &str, keyword: &str, operand_prefix: &str) -> Option<usize> {
    let mut is_in_string = false;
    text.char_indices().find_map(|(offset, character)| {
        is_in_string ^= character == '"';
        let starts_word = text[..offset].ends_with([' ', '\t']) && !character.is_whitespace() && !is_in_string;
        let (word, operand) = split_first_word(if starts_word { &text[offset..] } else { "" });
        (word.eq_ignore_ascii_case(keyword) && operand.starts_with(operand_prefix)).then_some(offset)
    })
}

pub fn split_first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (word, rest.trim_start())
}

/// A `#` does not start a comment inside a string, before a number where an expression may stand (`PRINT #0`, `#$10`),
/// or between a keyword and its stream (`PRINT #n`).
fn strip_comment(line: &str) -> &str {
    let line = line.trim_start_matches(|character: char| character.is_whitespace() || character == '\u{FEFF}');
    let command_name = split_first_word(line).0.to_lowercase();
    let is_operand = |offset: usize| {
        let (before, after) = (line[..offset].trim_end().to_lowercase(), &line[offset + 1..]);
        let is_number = after.starts_with(|first: char| first.is_ascii_digit() || "$%".contains(first));
        let is_stream = command_name == "do"
            && after.starts_with(|first: char| !first.is_whitespace())
            && STREAM_KEYWORDS.iter().any(|keyword| before.ends_with(keyword));
        is_stream || (is_number && COMMANDS_WITH_EXPRESSIONS.contains(&command_name.as_str()))
    };
    let mut is_in_string = false;
    for (offset, character) in line.char_indices() {
        is_in_string ^= character == '"';
        if character == '#' && !is_in_string && !is_operand(offset) {
            return &line[..offset];
        }
    }
    line
}

/// Within quotes, `""` is a quote and `\n` is ENTER. Text without quotes is returned unchanged.
fn unquote(text: &str) -> String {
    match text.strip_circumfix('"', '"') {
        Some(inner) => inner.replace("\"\"", "\"").replace("\\n", "\n").replace("\\r", "\n"),
        None => text.to_owned(),
    }
}

fn parse_count<T: FromStr>(text: &str) -> Result<T, DebugError> {
    let text = text.trim();
    text.parse().map_err(|_| DebugError::Invalid(format!("`{text}` is not a count: write a whole number")))
}

fn parse_optional_count<T: FromStr>(text: &str) -> Result<Option<T>, DebugError> {
    if text.is_empty() { Ok(None) } else { parse_count(text).map(Some) }
}
